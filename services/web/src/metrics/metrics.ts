import type { Client, CronStatus, OpsFindings } from '@agent-cpr/client';
import { VERSION } from '@agent-cpr/protocol';
import { Registry } from 'prom-client';
import { readJobChanges } from '../job-changes.ts';
import { FleetMetrics } from './fleet.ts';
import { gaugesOf } from './gauges.ts';
import { JobMetrics } from './jobs.ts';
import { LabelValues } from './labels.ts';
import { Reading } from './reading.ts';
import { addFindingGauges, addStatusGauges } from './totals.ts';

const CALL = { timeoutMs: 3000 };
/** A job's summary holds only its last runs, so they are counted between scrapes too. */
const JOBS_EVERY_MS = 2000;
/** Events carry the time of their own host, and may arrive late. */
const EVENTS_OVERLAP_MS = 600_000;

/**
 * What /metrics says. The mesh is asked at each scrape, and a part that does not answer has no gauges. It does not read
 * the page's mirror, which keeps old values on show, and which a scraper would keep polling several times a second.
 */
export class Metrics {
  readonly #registry = new Registry();
  readonly contentType: string = this.#registry.contentType;
  readonly #client: Client;
  readonly #startedAtMs = Date.now();
  readonly #parts = {
    fleet: new Reading(async () => this.#fleet.setFleet(await this.#client.fleet())),
    events: new Reading(() => this.#readEvents()),
    jobs: new Reading(() => this.#readJobs()),
    status: new Reading<CronStatus>(() => this.#client.cron.status(CALL)),
    findings: new Reading(() => this.#readFindings()),
  };
  readonly #fleet: FleetMetrics = new FleetMetrics(this.#registry, () => this.#parts.fleet.isCurrent);
  readonly #jobs: JobMetrics = new JobMetrics(this.#registry, () => this.#parts.jobs.isCurrent, this.#startedAtMs);
  readonly #sources = new LabelValues('source');
  #countedEvents = new Set<string>();
  #jobsCursor: string | undefined;
  #jobsTimer: NodeJS.Timeout | undefined;

  constructor(client: Client) {
    this.#client = client;
    addStatusGauges(this.#registry, () => this.#parts.status.value);
    addFindingGauges(this.#registry, () => this.#parts.findings.value, this.#sources);
    const gauge = gaugesOf(this.#registry, () => Object.entries(this.#parts));
    gauge('web_data_stale', 'Whether this part of the mesh could not be read.', ['part'], (parts) =>
      parts.map(([part, { isCurrent }]) => [{ part }, !isCurrent]),
    );
    gauge('web_last_read_timestamp_seconds', 'When this part was last read.', ['part'], (parts) =>
      parts.map(([part, { readAtMs }]) => [{ part }, readAtMs && readAtMs / 1000]),
    );
    gauge('web_names_left_out', 'Names beyond the cap, which have no series.', ['kind'], () => [
      [{ kind: 'agent' }, this.#fleet.agents.leftOut],
      [{ kind: 'job' }, this.#jobs.names.leftOut],
      [{ kind: 'source' }, this.#sources.leftOut],
    ]);
    gauge('web_build_info', 'The version of this service.', ['version'], () => [[{ version: VERSION }, 1]]);
  }

  async text(): Promise<string> {
    // A service that nothing scrapes asks the mesh nothing for this.
    this.#jobsTimer ??= setInterval(() => void this.#parts.jobs.refresh(), JOBS_EVERY_MS).unref();
    const { fleet, events, ...others } = this.#parts;
    // Events count only for agents that are known.
    const ofAgents = fleet.refresh().then(() => events.refresh());
    await Promise.all([ofAgents, ...Object.values(others).map((part) => part.refresh())]);
    return this.#registry.metrics();
  }

  stop(): void {
    clearInterval(this.#jobsTimer);
  }

  async #readEvents(): Promise<void> {
    const sinceMs = Math.max(this.#startedAtMs, (this.#parts.events.readAtMs ?? 0) - EVENTS_OVERLAP_MS);
    const events = await this.#client.cron.eventsSince(new Date(sinceMs), CALL);
    for (const event of events) if (!this.#countedEvents.has(event.id)) this.#fleet.count(event);
    this.#countedEvents = new Set(events.map(({ id }) => id));
  }

  async #readJobs(): Promise<void> {
    const { jobs, isWhole, cursor } = await readJobChanges(this.#client, this.#jobsCursor, CALL);
    this.#jobs.update(jobs, isWhole);
    this.#jobsCursor = cursor;
  }

  async #readFindings(): Promise<OpsFindings> {
    const found = await this.#client.ops.findings(CALL);
    this.#sources.update(found.sources.map(({ source }) => source));
    return found;
  }
}
