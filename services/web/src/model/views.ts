import type { FleetAgent, JobSummary } from '@agent-cpr/client';
import { MeshError, type MeshEvent, type Result } from '@agent-cpr/protocol';
import type { AgentRow, Attention, Incident, Route, Views } from '../api.ts';
import { attentionOf, jobAttention } from './attention.ts';
import type { Details } from './details.ts';
import { incidentsOf } from './incidents.ts';
import type { Mirror } from './mirror.ts';
import { PAGE_ROWS, paged } from './paging.ts';
import { ORCHESTRATOR_AWAY } from './source.ts';
import { stripOf } from './strip.ts';

const OVERVIEW_ROWS = 12;
const AGENT_EVENTS = 100;

/** Computes again only when one of its inputs is another one. */
function remembered<Inputs extends unknown[], Output>(
  compute: (...inputs: Inputs) => Output,
): (...inputs: Inputs) => Output {
  let last: { inputs: Inputs; output: Output } | undefined;
  return (...inputs) => {
    if (!last?.inputs.every((input, index) => input === inputs[index])) last = { inputs, output: compute(...inputs) };
    return last.output;
  };
}

/** Builds each view from the mirror. */
export class ViewBuilder {
  readonly #mirror: Mirror;
  readonly #details: Details;
  readonly #jobs = remembered((jobs: JobSummary[]) => {
    const ranked = jobs.map((job) => ({ job, trouble: jobAttention(job) }));
    ranked.sort((a, b) => b.trouble.length - a.trouble.length || (a.job.name < b.job.name ? -1 : 1));
    return { rows: ranked.map(({ job }) => job), attention: ranked.flatMap(({ trouble }) => trouble) };
  });
  /** The agents' names come joined, since the fleet is a new array at each heartbeat. */
  readonly #history = remembered((events: MeshEvent[], names: string) => {
    const bySource = new Map<string, MeshEvent[]>(names.split(' ').map((agent) => [agent, []]));
    for (const event of events) bySource.get(event.source)?.push(event);
    return { bySource, incidents: incidentsOf(events, new Set(bySource.keys())) };
  });

  constructor(mirror: Mirror, details: Details) {
    this.#mirror = mirror;
    this.#details = details;
  }

  attention(): Attention[] {
    const { fleet, events, jobs, status, teams, findings } = this.#mirror;
    // The page may have started after the orchestrator died, but the daemons knew it.
    const isExpected = fleet.value.some(({ expects_leader }) => expects_leader);
    return attentionOf({
      agents: fleet.value,
      jobs: this.#jobs(jobs.value).attention,
      status: status.value,
      teams: teams.value,
      findings: findings.value.findings,
      blindSpots: [fleet, events, jobs, status, teams, findings].flatMap(({ fault }) =>
        fault && (!fault.isCalm || (isExpected && fault.reason === ORCHESTRATOR_AWAY))
          ? [this.#mirror.reasonOf(fault)]
          : [],
      ),
    });
  }

  view(route: Route, attention: Attention[]): Views[keyof Views] | null {
    const mirror = this.#mirror;
    const size = route.view === 'overview' ? OVERVIEW_ROWS : PAGE_ROWS;
    const lists = {
      attention: () => paged(attention, route, (row) => [row.title, row.detail, row.severity], size),
      fleet: () => {
        const page = paged(mirror.fleet.value, route, (row) => [row.agent, row.state, row.host], size);
        return { ...page, rows: page.rows.map((agent) => this.#row(agent)) };
      },
      incidents: () => paged(this.#past().incidents, route, (row) => [row.agent, row.title], size),
      jobs: () =>
        paged(
          this.#jobs(mirror.jobs.value).rows,
          route,
          (row) => [row.name, row.state, row.host, row.last?.outcome],
          size,
        ),
      teams: () => mirror.teams.value,
      spend: () => mirror.spend.value,
      conversations: () =>
        paged(mirror.conversations.value, route, (row) => [JSON.stringify(Object.values(row))], size),
      findings: () =>
        paged(
          mirror.findings.value.findings,
          route,
          (row) => [row.id, row.subject, row.message, row.source, row.severity],
          size,
        ),
    };
    switch (route.view) {
      case 'overview':
        return {
          attention: lists.attention(),
          fleet: lists.fleet(),
          incidents: lists.incidents(),
          jobs: lists.jobs(),
          teams: lists.teams(),
          spend: lists.spend(),
          conversations: lists.conversations(),
          findings: lists.findings(),
        };
      case 'agent':
        return this.#agent(route.name);
      case 'peers':
        return { peers: mirror.peers.value, conversations: lists.conversations() };
      case 'findings':
        return { findings: lists.findings(), sources: mirror.findings.value.sources };
      case 'job':
      case 'team':
      case 'conversation':
        return (this.#details.page(route)?.value ?? null) as Views[typeof route.view] | null;
      default:
        return lists[route.view]();
    }
  }

  #past(): { bySource: Map<string, MeshEvent[]>; incidents: Incident[] } {
    const { events, fleet } = this.#mirror;
    return this.#history(events.value.all(), fleet.value.map(({ agent }) => agent).join(' '));
  }

  #agent(name: string | undefined): Views['agent'] {
    const agent = this.#mirror.fleet.value.find((row) => row.agent === name);
    if (!agent) throw new MeshError('not_found', `No agent named ${name ?? ''} is known.`, { nextStep: 'cpr fleet' });
    const { bySource, incidents } = this.#past();
    return {
      status: this.#status(agent, true),
      agent: this.#row(agent),
      incidents: incidents.filter((incident) => incident.agent === name).slice(0, PAGE_ROWS),
      events: bySource.get(agent.agent)?.slice(-AGENT_EVENTS).reverse() ?? [],
    };
  }

  #status({ agent, state, gateway }: FleetAgent, isOwnPage: boolean): Result<'status'> | null {
    return gateway ? this.#details.status(agent, `${state} ${gateway.pid}`, isOwnPage) : null;
  }

  #row(agent: FleetAgent): AgentRow {
    const nowMs = Date.now();
    // A daemon vouches only for the time that both it and its gateway have run.
    const knownMs = Math.min(agent.uptime_s ?? 0, agent.gateway?.uptime_s ?? Infinity) * 1000;
    const sinceMs = agent.gateway ? nowMs - knownMs : Date.parse(agent.last_seen ?? '') || nowMs;
    const strip = stripOf(this.#past().bySource.get(agent.agent) ?? [], agent.state, sinceMs, nowMs);
    return { ...agent, platforms: this.#status(agent, false)?.platforms ?? null, strip };
  }
}
