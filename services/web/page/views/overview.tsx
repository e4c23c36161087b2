import type { VNode } from 'preact';
import type { Paged, Route, Views } from '#api';
import { ConversationList } from '../lists/conversations.tsx';
import { FleetTable } from '../lists/fleet.tsx';
import { IncidentList } from '../lists/incidents.tsx';
import { JobTable } from '../lists/jobs.tsx';
import { AttentionList, FindingList } from '../lists/problems.tsx';
import { TeamTable } from '../lists/teams.tsx';
import { Link } from '../parts/link.tsx';
import { Section } from '../parts/section.tsx';
import { SpendChart } from '../parts/spend-chart.tsx';

function More({ view, of: { rows, total } }: { view: Route['view']; of: Paged<unknown> }): VNode | null {
  if (total <= rows.length) return null;
  return (
    <Link to={{ view }} class="more">
      All {total.toLocaleString('en-US')} →
    </Link>
  );
}

export function Overview(props: Views['overview']): VNode {
  const { attention, fleet, incidents, jobs, teams, conversations, findings, spend } = props;
  return (
    <>
      {attention.total > 0 && (
        <Section title="Needs attention" aside={<More view="attention" of={attention} />}>
          <AttentionList rows={attention.rows} />
        </Section>
      )}
      <Section title="Fleet" part="fleet" aside={<More view="fleet" of={fleet} />}>
        <FleetTable rows={fleet.rows} />
      </Section>
      <Section title="Incidents" part="events" aside={<More view="incidents" of={incidents} />}>
        <IncidentList rows={incidents.rows} unfolded={2} />
      </Section>
      <Section title="Jobs" part="jobs" aside={<More view="jobs" of={jobs} />}>
        <JobTable rows={jobs.rows} />
      </Section>
      <Section title="Teams" part="teams">
        <TeamTable rows={teams} />
      </Section>
      <Section title="Findings" part="findings" aside={<More view="findings" of={findings} />}>
        <FindingList rows={findings.rows} />
      </Section>
      <div class="pair">
        <Section title="Conversations" part="peers" aside={<More view="peers" of={conversations} />}>
          <ConversationList rows={conversations.rows} />
        </Section>
        <Section title="Spend" part="jobs">
          <SpendChart spend={spend} />
        </Section>
      </div>
    </>
  );
}
