import type { RunView } from '@agent-cpr/client';
import type { VNode } from 'preact';
import type { Views } from '#api';
import { ActionButton } from '../actions/actions.tsx';
import { clockTime, dollars, spentOf, timeTaken } from '../format.ts';
import { Diagnoses } from '../lists/problems.tsx';
import { useNowMs } from '../live/clock.ts';
import { Facts } from '../parts/facts.tsx';
import { Link } from '../parts/link.tsx';
import { Output } from '../parts/output.tsx';
import { Note } from '../parts/prose.tsx';
import { RunGrid } from '../parts/run-grid.tsx';
import { Empty, Section } from '../parts/section.tsx';
import { State } from '../parts/state.tsx';
import { Table, type Column } from '../parts/table.tsx';
import { Ago, Clock } from '../parts/time.tsx';

const runColumns = (shown: RunView | null, nowMs: number): Column<RunView>[] => [
  {
    title: 'Run',
    kind: 'lead',
    cell: ({ job, run, slot }) => (
      <Link to={{ view: 'job', name: job, run }} class="name" aria-current={run === shown?.run ? 'true' : undefined}>
        <Clock at={slot} />
      </Link>
    ),
  },
  { title: 'Outcome', kind: 'plain', cell: ({ outcome }) => <State of={outcome} /> },
  { title: 'Took', cell: (run) => timeTaken(run, nowMs) },
  { title: 'Cost', cell: (run) => run.cost_usd !== null && dollars(run.cost_usd) },
  { title: 'Asked by', cell: ({ by }) => by },
  {
    title: 'Delivery',
    cell: ({ delivery }) =>
      delivery.map(({ target, status, reason }) => (
        <div key={target}>
          <State of={status} /> {target}
          <Note text={reason} />
        </div>
      )),
  },
  { title: 'Reason', kind: 'wide', cell: ({ reason }) => <Note text={reason} /> },
];

export function JobView({ job, runs, run, output }: Views['job']): VNode {
  const nowMs = useNowMs();
  const actions = (
    <>
      <ActionButton ask={{ action: job.state === 'paused' ? 'resume' : 'pause', job: job.name }} />
      <ActionButton ask={{ action: 'run', job: job.name }} />
    </>
  );
  return (
    <>
      <Section title={job.name} part="jobs" aside={actions}>
        <Facts
          of={{
            State: <State of={job.state} />,
            Schedule: job.in_words,
            Next: <Ago at={job.next_at} />,
            'Last success': <Ago at={job.last_ok_at} />,
            'Spent today': spentOf(job.spend.usd, job.spend.limit_usd),
            Host: job.host,
            Owner: job.owner,
            'Recent runs': <RunGrid job={job} />,
          }}
        />
        <Diagnoses of={job.findings} />
      </Section>
      {run && (
        <Section title={`Output of ${clockTime(run.slot, nowMs)}`} part="jobs" aside={<State of={run.outcome} />}>
          {output ? (
            <Output key={run.run} text={output} label="Output" />
          ) : (
            <Empty
              text={run.reason ?? `No output to show. In a terminal: \`cpr cron output ${job.name} ${run.run}\``}
            />
          )}
        </Section>
      )}
      <Section title="Runs" part="jobs">
        <Table
          rows={runs}
          columns={runColumns(run, nowMs)}
          keyOf={(each) => each.run}
          empty={`It has not run yet. \`cpr cron run ${job.name}\` runs it now.`}
        />
      </Section>
    </>
  );
}
