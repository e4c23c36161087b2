import type { VNode } from 'preact';
import type { Views } from '#api';
import { dollars, inWords, NONE, spentOf } from '../format.ts';
import { Diagnoses } from '../lists/problems.tsx';
import { SessionState, type Session } from '../lists/teams.tsx';
import { Facts } from '../parts/facts.tsx';
import { Link } from '../parts/link.tsx';
import { Output } from '../parts/output.tsx';
import { Note } from '../parts/prose.tsx';
import { Empty, Section } from '../parts/section.tsx';
import { State } from '../parts/state.tsx';
import { Table, type Column } from '../parts/table.tsx';
import { Ago, Clock } from '../parts/time.tsx';

const MEMBER_COLUMNS: Column<Session['members'][number]>[] = [
  { title: 'Member', kind: 'lead', cell: ({ id }) => <b>{id}</b> },
  { title: 'State', kind: 'plain', cell: ({ state }) => <State of={state} /> },
  { title: 'Role', cell: ({ role }) => role },
  { title: 'Agent', cell: ({ cli, model }) => [cli, model].filter(Boolean).join(' · ') },
  { title: 'Cost', cell: (member) => dollars(member.cost_usd) },
];

const SESSION_COLUMNS: Column<Session>[] = [
  {
    title: 'Started',
    kind: 'lead',
    cell: ({ job, run, started_at: startedAt }) => (
      <Link to={{ view: 'job', name: job, run }} class="name">
        <Clock at={startedAt} />
      </Link>
    ),
  },
  { title: 'Outcome', kind: 'plain', cell: (session) => <SessionState session={session} /> },
  { title: 'Project', cell: ({ project }) => project ?? NONE },
  { title: 'Commits', cell: ({ commits }) => commits },
  { title: 'Cost', cell: (session) => dollars(session.cost_usd) },
  { title: 'End', kind: 'wide', cell: ({ reason, end = '' }) => <Note text={reason ?? inWords(end)} /> },
];

export function TeamView({ team, history, log }: Views['team']): VNode {
  const session = team.session ?? history.sessions[0];
  const toJob = (
    <Link to={{ view: 'job', name: team.job }} class="more">
      Its job →
    </Link>
  );
  return (
    <>
      <Section title={team.job} part="teams" aside={toJob}>
        <Facts
          of={{
            Session: <SessionState session={team.session} />,
            Project: session?.project,
            Branch: session?.branch,
            Tests: session?.tests?.after && <State of={session.tests.after} />,
            'Spent today': spentOf(team.spend_today.usd, team.spend_today.limit_usd),
            'Next tick': team.paused ? 'paused' : <Ago at={team.next_tick_at} />,
            'Next project': team.next_project,
            Fallback: team.fallback?.reason,
          }}
        />
        <Diagnoses of={team.findings} />
      </Section>
      {session && (
        <div class="pair">
          <Section title="Members" part="teams">
            <Table rows={session.members} columns={MEMBER_COLUMNS} keyOf={({ id }) => id} empty="None has started." />
          </Section>
          <Section title="Commits" part="teams" aside={`${session.commits} of ${session.target}`}>
            {session.commit_lines.length > 0 ? (
              <Output text={session.commit_lines.join('\n')} label="Commits" />
            ) : (
              <Empty text="None so far." />
            )}
          </Section>
        </div>
      )}
      <Section title="Bus and log" part="teams">
        {log ? (
          <Output text={log} label="Bus and log" />
        ) : (
          <Empty text={`No log that this page may read. Try \`cpr team logs ${team.job}\`.`} />
        )}
      </Section>
      <Section title="Sessions" part="teams">
        <Table
          rows={history.sessions}
          columns={SESSION_COLUMNS}
          keyOf={({ run }) => run}
          empty={`None yet. \`cpr cron run ${team.job}\` starts one.`}
        />
      </Section>
    </>
  );
}
