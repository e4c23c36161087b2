import {
  followEvents,
  type Client,
  type Conversation,
  type CronStatus,
  type FleetAgent,
  type JobSummary,
  type MeshPeer,
  type OpsFindings,
  type TeamStatus,
} from '@agent-cpr/client';
import { childOf } from '@agent-cpr/proc';
import type { MeshEvent } from '@agent-cpr/protocol';
import type { Frame, Part, Spend } from '../api.ts';
import { readJobChanges } from '../job-changes.ts';
import { DAY_MS, EventLog, EVENTS_KEPT } from './event-log.ts';
import { CALL, hasCode, pause, RETRY_MS, SERVER_AWAY, Source } from './source.ts';

export type MirrorConfig = Parameters<typeof followEvents>[0];

/** The one copy of the mesh from which every browser's view is built. It follows the mesh until `signal` aborts. */
export class Mirror {
  /** Goes up when something may have changed. */
  version: number = 0;
  readonly #changed = (): void => {
    this.version++;
  };
  readonly fleet: Source<FleetAgent[]> = new Source<FleetAgent[]>([], this.#changed);
  readonly events: Source<EventLog> = new Source(new EventLog(), this.#changed);
  readonly jobs: Source<JobSummary[]> = new Source<JobSummary[]>([], this.#changed);
  readonly status: Source<CronStatus | null> = new Source<CronStatus | null>(null, this.#changed);
  readonly spend: Source<Spend> = new Source<Spend>({ days: [], limit_usd: null, jobs: [] }, this.#changed);
  readonly teams: Source<TeamStatus[]> = new Source<TeamStatus[]>([], this.#changed);
  readonly peers: Source<MeshPeer[]> = new Source<MeshPeer[]>([], this.#changed);
  readonly conversations: Source<Conversation[]> = new Source<Conversation[]>([], this.#changed);
  readonly findings: Source<OpsFindings> = new Source<OpsFindings>({ findings: [], sources: [] }, this.#changed);
  readonly #parts: [Part, Source<unknown>[]][] = [
    ['fleet', [this.fleet]],
    ['events', [this.events]],
    ['jobs', [this.jobs, this.status, this.spend]],
    ['teams', [this.teams]],
    ['peers', [this.peers, this.conversations]],
    ['findings', [this.findings]],
  ];
  readonly #client: Client;
  readonly #signal: AbortSignal;
  #jobsCursor: string | undefined;

  constructor(client: Client, config: MirrorConfig, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
    void this.#keepUp(this.fleet, () => this.#followFleet());
    void this.#keepUp(this.events, () => this.#followEvents(config));
    void this.jobs.poll(() => this.#readJobs(), 400, signal);
    void this.status.poll(() => client.cron.status(CALL), 1000, signal);
    void this.spend.poll(() => client.cron.spend(CALL), 5000, signal);
    void this.teams.poll(() => client.team.status(undefined, CALL), 2000, signal);
    void this.peers.poll(() => client.peers.list(CALL), 5000, signal);
    void this.conversations.poll(() => client.peers.conversations(CALL), 3000, signal);
    void this.findings.poll(() => client.ops.findings(CALL), 3000, signal);
  }

  /** Whether the parts that say if anything needs attention have each been asked for once. */
  get isTried(): boolean {
    return [this.fleet, this.events, this.jobs, this.status, this.teams, this.findings].every(({ isTried }) => isTried);
  }

  /** With the server away, that is why nobody else answers. */
  reasonOf({ reason }: { reason: string }): string {
    return this.fleet.fault?.reason === SERVER_AWAY ? SERVER_AWAY : reason;
  }

  stale(): Frame['stale'] {
    return this.#parts.flatMap(([part, sources]) => {
      // The link that carries events is slower to notice a frozen server.
      const failed = [...sources, ...(part === 'events' ? [this.fleet] : [])].find(({ fault }) => fault);
      if (!failed?.fault) return [];
      const is_withheld = part === 'peers' && failed.fault.isForbidden;
      const reason = is_withheld ? "This page's key may not read peer messages." : this.reasonOf(failed.fault);
      return [{ part, since: failed.readAt, reason, is_withheld }];
    });
  }

  async #keepUp(source: Source<unknown>, follow: () => Promise<void>): Promise<void> {
    while (!this.#signal.aborted) {
      await follow().catch((error: unknown) => source.fail(error));
      await pause(RETRY_MS, this.#signal);
    }
  }

  async #followFleet(): Promise<void> {
    for await (const { connected, agents } of this.#client.watchFleet({ signal: this.#signal })) {
      if (connected) this.fleet.set(agents);
      else this.fleet.fail(SERVER_AWAY);
    }
    this.fleet.fail('The connection to the NATS server has ended.');
  }

  #followEvents(config: MirrorConfig): Promise<void> {
    const log = this.events.value;
    let catchingUp = new AbortController();
    const follower: Parameters<typeof followEvents>[2] = {
      record: ({ events }) => log.add(events),
      event: (event) => {
        log.add([event]);
        if (event.kind === 'command') for (const source of [this.status, this.teams, this.findings]) source.wake();
        this.#changed();
      },
      skipped: () => undefined,
      link: (isUp) => {
        catchingUp.abort();
        catchingUp = childOf(this.#signal);
        if (isUp) return void this.#catchUp(catchingUp.signal);
        if (!this.events.fault) this.events.set(log);
        this.events.fail(SERVER_AWAY);
      },
    };
    return followEvents(config, { sinceMs: DAY_MS, limit: EVENTS_KEPT }, follower, this.#signal);
  }

  /** Reads what other hosts recorded while this did not listen. Without an orchestrator, this host's record is all there is. */
  async #catchUp(signal: AbortSignal): Promise<void> {
    const isWanted = (): boolean => !signal.aborted;
    while (isWanted()) {
      const stored = await this.#client.cron
        .eventsSince(new Date(Date.now() - DAY_MS), CALL)
        .catch((error: unknown) => {
          if (hasCode(error, 'no_daemon') || hasCode(error, 'forbidden')) return [];
          this.events.fail(error);
          return undefined;
        });
      if (stored) {
        if (isWanted()) this.#caughtUp(stored);
        return;
      }
      await pause(RETRY_MS, signal);
    }
  }

  #caughtUp(stored: MeshEvent[]): void {
    this.events.value.add(stored);
    this.events.set(this.events.value);
  }

  async #readJobs(): Promise<JobSummary[]> {
    const { jobs, isWhole, cursor } = await readJobChanges(this.#client, this.#jobsCursor, CALL);
    this.#jobsCursor = cursor;
    if (isWhole) return jobs;
    if (jobs.length === 0) return this.jobs.value;
    return [...new Map([...this.jobs.value, ...jobs].map((job) => [job.name, job])).values()];
  }
}
