import type { VNode } from 'preact';
import type { Spend, SpendDay } from '#api';
import { spentOf } from '../format.ts';
import { Link } from '../parts/link.tsx';
import { Section } from '../parts/section.tsx';
import { SpendChart } from '../parts/spend-chart.tsx';
import { Table, type Column } from '../parts/table.tsx';

const JOB_COLUMNS: Column<Spend['jobs'][number]>[] = [
  {
    title: 'Job',
    kind: 'lead',
    cell: ({ job }) => (
      <Link to={{ view: 'job', name: job }} class="name">
        {job}
      </Link>
    ),
  },
  { title: 'Spent', kind: 'plain', cell: (job) => spentOf(job.usd, job.limit_usd) },
];

export function SpendView({ spend }: { spend: Spend }): VNode {
  const days = spend.days.filter((day) => day.usd > 0 || day.unknown_runs > 0).reverse();
  const dayColumns: Column<SpendDay>[] = [
    { title: 'Day (UTC)', kind: 'lead', cell: ({ day }) => day },
    { title: 'Spent', kind: 'plain', cell: ({ usd }) => spentOf(usd, spend.limit_usd) },
    { title: 'Runs of unknown cost', cell: (day) => day.unknown_runs > 0 && day.unknown_runs },
  ];
  return (
    <>
      <Section title="Spend" part="jobs">
        <SpendChart spend={spend} />
      </Section>
      <div class="pair">
        <Section title="Today, by job" part="jobs">
          <Table rows={spend.jobs} columns={JOB_COLUMNS} keyOf={({ job }) => job} empty="No job has spent today." />
        </Section>
        <Section title="By day" part="jobs">
          <Table rows={days} columns={dayColumns} keyOf={({ day }) => day} empty="No day with a cost." />
        </Section>
      </div>
    </>
  );
}
