import type { FleetAgent, JobSummary } from '@agent-cpr/client';
import { MeshError, type MeshEvent, type Result } from '@agent-cpr/protocol';
import type { AgentRow, Attention, Incident, Route, Views } from '../api.ts';
import { attentionOf, jobAttention } from './attention.ts';
import type { Details } from './details.ts';
import { incidentsOf } from './incidents.ts';
import type { Mirror } from './mirror.ts';
import { PAGE_ROWS, paged } from './paging.ts';
import { stripOf } from './strip.ts';

const OVERVIEW_ROWS = 12;
const AGENT_EVENTS = 100;

/** Computes again only when its input is another one. */
function remembered<Input, Output>(compute: (input: Input) => Output): (input: Input) => Output {
  let last: { input: Input; output: Output } | undefined;
  return (input) => (last = last && last.input === input ? last : { input, output: compute(input) }).output;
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
  readonly #history = remembered((events: MeshEvent[]) => {
    const bySource = new Map<string, MeshEvent[]>(this.#mirror.fleet.value.map(({ agent }) => [agent, []]));
    for (const event of events) bySource.get(event.source)?.push(event);
    return { bySource, incidents: incidentsOf(events, new Set(bySource.keys())) };
  });
  /** A new array when the fleet grows or shrinks, so that its events are sorted again. */
  readonly #eventsFor = remembered((events: MeshEvent[]) => remembered<number, MeshEvent[]>(() => [...events]));

  constructor(mirror: Mirror, details: Details) {
    [this.#mirror, this.#details] = [mirror, details];
  }

  attention(): Attention[] {
    const { fleet, events, jobs, status, teams, findings } = this.#mirror;
    return attentionOf({
      agents: fleet.value,
      jobs: this.#jobs(jobs.value).attention,
      status: status.value,
      teams: teams.value,
      findings: findings.value.findings,
      blindSpots: [fleet, events, jobs, status, teams, findings].flatMap(({ fault }) =>
        fault && !fault.isCalm ? [this.#mirror.reasonOf(fault)] : [],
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
    };
    const conversations = paged(mirror.conversations.value, route, (row) => [JSON.stringify(Object.values(row))], size);
    const { findings: found, sources } = mirror.findings.value;
    const findings = paged(found, route, (row) => [row.id, row.subject, row.message, row.source, row.severity], size);
    switch (route.view) {
      case 'overview':
        return {
          attention: lists.attention(),
          fleet: lists.fleet(),
          incidents: lists.incidents(),
          jobs: lists.jobs(),
          teams: lists.teams(),
          spend: lists.spend(),
          conversations,
          findings,
        };
      case 'agent':
        return this.#agent(route.name);
      case 'peers':
        return { peers: mirror.peers.value, conversations };
      case 'findings':
        return { findings, sources };
      case 'job':
      case 'team':
      case 'conversation':
        return (this.#details.page(route)?.value ?? null) as Views[typeof route.view] | null;
      default:
        return lists[route.view]();
    }
  }

  #past(): { bySource: Map<string, MeshEvent[]>; incidents: Incident[] } {
    return this.#history(this.#eventsFor(this.#mirror.events.value.all())(this.#mirror.fleet.value.length));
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
