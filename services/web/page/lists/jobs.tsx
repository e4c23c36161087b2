import type { JobSummary } from '@agent-cpr/client';
import type { VNode } from 'preact';
import { inWords, NONE, timeTaken } from '../format.ts';
import { useNowMs } from '../live/clock.ts';
import { Link } from '../parts/link.tsx';
import { RunGrid } from '../parts/run-grid.tsx';
import { State } from '../parts/state.tsx';
import { Table, type Column } from '../parts/table.tsx';
import { Ago } from '../parts/time.tsx';

export const scheduleOf = ({ schedule, after }: JobSummary): string =>
  schedule ?? (after.length > 0 ? `after ${after.join(', ')}` : 'by hand');

function Took({ job: { state, recent, last } }: { job: JobSummary }): VNode {
  const nowMs = useNowMs();
  const run = recent?.find((each) => (state === 'running' ? each.outcome === 'running' : each.run === last?.run));
  return <>{run ? timeTaken(run, nowMs) : NONE}</>;
}

const COLUMNS: Column<JobSummary>[] = [
  {
    title: 'Job',
    kind: 'lead',
    cell: (job) => (
      <span class="cluster">
        <Link to={{ view: 'job', name: job.name }} class="name">
          {job.name}
        </Link>
        <span class="note">{scheduleOf(job)}</span>
      </span>
    ),
  },
  {
    title: 'Last run',
    kind: 'plain',
    cell: ({ state, last }) => (state === 'running' ? <State of={state} /> : last && <State of={last.outcome} />),
  },
  { title: 'Recent runs', kind: 'wide', cell: (job) => <RunGrid job={job} /> },
  { title: 'Took', cell: (job) => <Took job={job} /> },
  {
    title: 'Next',
    cell: ({ state, next_at: nextAt }) => (
      <span class="cluster">
        {state !== 'scheduled' && state !== 'running' && <span class="tag">{inWords(state)}</span>}
        {nextAt && <Ago at={nextAt} />}
        {!nextAt && (state === 'scheduled' || state === 'running') && NONE}
      </span>
    ),
  },
  { title: 'Delivery', cell: ({ last }) => last?.delivery && <State of={last.delivery} /> },
];

export function JobTable({ rows }: { rows: JobSummary[] }): VNode {
  const empty = 'No jobs yet. `cpr cron add --help` shows how to add one.';
  return <Table rows={rows} columns={COLUMNS} keyOf={({ name }) => name} empty={empty} />;
}
