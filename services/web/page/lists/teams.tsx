import type { TeamStatus } from '@agent-cpr/client';
import type { VNode } from 'preact';
import { NONE, spentOf } from '../format.ts';
import { Link } from '../parts/link.tsx';
import { State } from '../parts/state.tsx';
import { Table, type Column } from '../parts/table.tsx';
import { Ago } from '../parts/time.tsx';

export type Session = NonNullable<TeamStatus['session']>;

export function SessionState({ session }: { session: Session | null }): VNode {
  if (!session) return <State of="idle" />;
  return <State of={session.phase === 'ended' ? session.outcome : session.phase} />;
}

const COLUMNS: Column<TeamStatus>[] = [
  {
    title: 'Team',
    kind: 'lead',
    cell: ({ job }) => (
      <Link to={{ view: 'team', name: job }} class="name">
        {job}
      </Link>
    ),
  },
  { title: 'Session', kind: 'plain', cell: ({ session }) => <SessionState session={session} /> },
  { title: 'Project', cell: ({ session }) => session?.project ?? NONE },
  { title: 'Commits', cell: ({ session }) => (session ? `${session.commits} of ${session.target}` : NONE) },
  { title: 'Messages', cell: ({ session }) => session?.messages ?? NONE },
  { title: 'Today', cell: ({ spend_today: spend }) => spentOf(spend.usd, spend.limit_usd) },
  { title: 'Next', cell: (team) => (team.paused ? <span class="tag">paused</span> : <Ago at={team.next_tick_at} />) },
];

export function TeamTable({ rows }: { rows: TeamStatus[] }): VNode {
  const empty = 'No teams. A team is a job with a `team` block: see `cpr team --help`.';
  return <Table rows={rows} columns={COLUMNS} keyOf={({ job }) => job} empty={empty} />;
}
