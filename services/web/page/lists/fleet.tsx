import type { VNode } from 'preact';
import type { AgentRow } from '#api';
import { inWords, NONE, roughly } from '../format.ts';
import { Link } from '../parts/link.tsx';
import { State } from '../parts/state.tsx';
import { DayStrip } from '../parts/strip.tsx';
import { Table, type Column } from '../parts/table.tsx';
import { Ago } from '../parts/time.tsx';
import { toneOf } from '../tone.ts';

export function AgentState({ agent: { state, ok, held_until: heldUntil } }: { agent: AgentRow }): VNode {
  const runningTone = ok ? 'good' : 'warn';
  return (
    <span class="cluster">
      <State of={state} tone={state === 'running' ? runningTone : toneOf(state)} />
      {heldUntil && (
        <span class="tag warn">
          hold ends <Ago at={heldUntil} />
        </span>
      )}
    </span>
  );
}

/** What a gateway last said of its platforms holds only while it answers. */
export function Platforms({ agent: { platforms, state: gateway } }: { agent: AgentRow }): VNode {
  const isAnswering = gateway === 'running' || gateway === 'degraded';
  return (
    <span class="cluster platforms">
      {Object.entries(platforms ?? {}).map(([name, state]) => (
        <State
          key={name}
          of={isAnswering ? state : 'unknown'}
          label={state === 'connected' ? name : `${name} ${inWords(state)}`}
        />
      ))}
    </span>
  );
}

export const uptimeOf = ({ gateway }: AgentRow): string =>
  typeof gateway?.uptime_s === 'number' ? roughly(gateway.uptime_s * 1000) : NONE;

const COLUMNS: Column<AgentRow>[] = [
  {
    title: 'Agent',
    kind: 'lead',
    cell: ({ agent }) => (
      <Link to={{ view: 'agent', name: agent }} class="name">
        {agent}
      </Link>
    ),
  },
  { title: 'State', kind: 'plain', cell: (agent) => <AgentState agent={agent} /> },
  { title: 'Last 24 hours', kind: 'wide', cell: ({ strip }) => <DayStrip strip={strip} /> },
  { title: 'Platforms', kind: 'plain', cell: (agent) => <Platforms agent={agent} /> },
  { title: 'Up', cell: uptimeOf },
];

export function FleetTable({ rows }: { rows: AgentRow[] }): VNode {
  const empty = 'No agent has been heard from. `cpr up --practice` starts two to try things on.';
  return <Table rows={rows} columns={COLUMNS} keyOf={({ agent }) => agent} empty={empty} />;
}
