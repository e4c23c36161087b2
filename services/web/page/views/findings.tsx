import type { VNode } from 'preact';
import type { Route, Views } from '#api';
import { FindingList } from '../lists/problems.tsx';
import { Listing } from '../parts/listing.tsx';
import { Section } from '../parts/section.tsx';
import { Table, type Column } from '../parts/table.tsx';
import { Ago } from '../parts/time.tsx';

const COLUMNS: Column<Views['findings']['sources'][number]>[] = [
  { title: 'Source', kind: 'lead', cell: ({ source }) => <b>{source}</b> },
  { title: 'Agent', cell: ({ agent }) => agent },
  {
    title: 'Findings',
    cell: (source) => `${source.total}${source.is_whole ? '' : ', and the check failed wholly or in part'}`,
  },
  { title: 'Checked', cell: ({ at }) => <Ago at={at} /> },
];

export function FindingsView({ findings, sources, route }: Views['findings'] & { route: Route }): VNode {
  return (
    <>
      <Listing title="Findings" part="findings" route={route} paged={findings}>
        <FindingList rows={findings.rows} />
      </Listing>
      <Section title="Checks" part="findings">
        <Table
          rows={sources}
          columns={COLUMNS}
          keyOf={({ source, agent }) => `${source} ${agent}`}
          empty="No check has reported. `cpr ops run --help` lists them."
        />
      </Section>
    </>
  );
}
