import { formatDuration, type MeshEvent } from '@agent-cpr/protocol';
import type { VNode } from 'preact';
import type { Views } from '#api';
import { ActionButton } from '../actions/actions.tsx';
import { AgentState, Platforms, uptimeOf } from '../lists/fleet.tsx';
import { IncidentList } from '../lists/incidents.tsx';
import { Diagnoses } from '../lists/problems.tsx';
import { Facts } from '../parts/facts.tsx';
import { Note, Prose } from '../parts/prose.tsx';
import { Section } from '../parts/section.tsx';
import { DayStrip } from '../parts/strip.tsx';
import { Table, type Column } from '../parts/table.tsx';
import { Ago, Clock } from '../parts/time.tsx';

const EVENT_COLUMNS: Column<MeshEvent>[] = [
  { title: 'When', kind: 'plain', cell: ({ at }) => <Clock at={at} /> },
  { title: 'Kind', kind: 'plain', cell: ({ kind, command }) => <span class="tag">{command ?? kind}</span> },
  { title: 'What', kind: 'wide', cell: ({ message }) => <Prose text={message} /> },
  { title: 'Asked by', cell: ({ sender }) => sender },
];

export function AgentView({ agent, status, incidents, events }: Views['agent']): VNode {
  const name = agent.agent;
  const restarts = status?.restarts;
  const actions = (
    <>
      <ActionButton ask={agent.held_until ? { action: 'release', agent: name } : { action: 'hold', agent: name }} />
      <ActionButton ask={{ action: 'restart', agent: name }} />
    </>
  );
  return (
    <>
      <Section title={name} part="fleet" aside={actions}>
        <Facts
          of={{
            State: <AgentState agent={agent} />,
            Platforms: Object.keys(agent.platforms ?? {}).length > 0 && <Platforms agent={agent} />,
            Up: uptimeOf(agent),
            'Last heard': <Ago at={agent.last_seen} />,
            Healing: agent.heals !== null && (agent.heals ? 'on' : 'off'),
            Restarts: restarts && `${restarts.used} of ${restarts.limit} in ${formatDuration(restarts.per_s * 1000)}`,
            Host: agent.host,
            Process: agent.gateway?.pid,
            Version: agent.version,
          }}
        />
        <div class="padded">
          <p class="note">Last 24 hours</p>
          <DayStrip strip={agent.strip} />
          <Note text={agent.problem} />
        </div>
        <Diagnoses of={status?.findings ?? []} />
      </Section>
      <Section title="Incidents" part="events">
        <IncidentList rows={incidents} unfolded={1} />
      </Section>
      <Section title="Events" part="events">
        <Table
          rows={events}
          columns={EVENT_COLUMNS}
          keyOf={({ id }) => id}
          empty="None lately. `cpr events` looks further back."
        />
      </Section>
    </>
  );
}
