import type { VNode } from 'preact';
import type { Frame, Route, Views } from '#api';
import { FleetTable } from '../lists/fleet.tsx';
import { IncidentList } from '../lists/incidents.tsx';
import { JobTable } from '../lists/jobs.tsx';
import { AttentionList } from '../lists/problems.tsx';
import { TeamTable } from '../lists/teams.tsx';
import { VIEW_TITLES } from '../live/address.ts';
import { Listing } from '../parts/listing.tsx';
import { Empty, Section } from '../parts/section.tsx';
import { AgentView } from './agent.tsx';
import { ConversationView } from './conversation.tsx';
import { FindingsView } from './findings.tsx';
import { JobView } from './job.tsx';
import { Overview } from './overview.tsx';
import { PeersView } from './peers.tsx';
import { SpendView } from './spend.tsx';
import { TeamView } from './team.tsx';

const VIEWS: { [Name in keyof Views]: (data: Views[Name], route: Route) => VNode } = {
  overview: (data) => <Overview {...data} />,
  attention: (paged, route) => (
    <Listing title="Needs attention" route={route} paged={paged}>
      <AttentionList rows={paged.rows} />
    </Listing>
  ),
  fleet: (paged, route) => (
    <Listing title="Fleet" part="fleet" route={route} paged={paged}>
      <FleetTable rows={paged.rows} />
    </Listing>
  ),
  agent: (data) => <AgentView {...data} />,
  incidents: (paged, route) => (
    <Listing title="Incidents" part="events" route={route} paged={paged}>
      <IncidentList rows={paged.rows} unfolded={5} />
    </Listing>
  ),
  jobs: (paged, route) => (
    <Listing title="Jobs" part="jobs" route={route} paged={paged}>
      <JobTable rows={paged.rows} />
    </Listing>
  ),
  job: (data) => <JobView {...data} />,
  teams: (teams) => (
    <Section title="Teams" part="teams">
      <TeamTable rows={teams} />
    </Section>
  ),
  team: (data) => <TeamView {...data} />,
  peers: (data, route) => <PeersView {...data} route={route} />,
  conversation: (data) => <ConversationView {...data} />,
  findings: (data, route) => <FindingsView {...data} route={route} />,
  spend: (spend) => <SpendView spend={spend} />,
};

export function View<Name extends keyof Views>({ frame, route }: { frame: Frame<Name>; route: Route }): VNode {
  if (frame.data) return VIEWS[frame.view](frame.data, route);
  return (
    <Section title={route.name ?? VIEW_TITLES[route.view]}>
      <Empty text={`${frame.error?.message ?? 'There is nothing to show.'} ${frame.error?.next_step ?? ''}`} />
    </Section>
  );
}
