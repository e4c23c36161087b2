import { hostname } from 'node:os';
import type { NatsConnection } from '@agent-cpr/bus';
import { JOB_LIMITS, jobSubjects, type LeaderBeat } from '@agent-cpr/calls';
import { messageOf } from '@agent-cpr/protocol';
import { allJobNames, type Core } from './core.ts';
import { StoreUnavailable } from './store/streams.ts';
import { DAY_MS } from './time.ts';

const ROUND_EVERY_MS = 500;
const BEAT_EVERY_MS = 2000;
/** Other orchestrators and calls bring the leader's copy up to date, so its own reads only make up for a lost hint. */
const LEADER_READS_EVERY_MS = 5000;
const TIDY_EVERY_MS = 60_000;
const CLOCK_STEP_MS = 2000;
const FORGET_AFTER_MS = JOB_LIMITS.historyDays * DAY_MS;

/** An orchestrator's steady work: keeping its copy of the store current, and holding or waiting for the lease. */
export class Rounds {
  readonly #core: Core;
  readonly #connection: NatsConnection;
  /** Whether the store must be checked first: the server may be another, or may have lost writes. */
  #isInDoubt = true;
  #current: Promise<void> | undefined;
  #isWantedAgain = false;
  #mustRead = true;
  #isStopped = false;
  #wasLeading = false;
  #complaint: string | undefined;
  #last = {
    roundMs: performance.now(),
    wallMs: Date.now(),
    readMs: -Infinity,
    beatMs: -Infinity,
    membersMs: -Infinity,
    tidyMs: performance.now(),
  };
  readonly #timer = setInterval(() => this.#start(), ROUND_EVERY_MS);

  #onFirstRound: (() => void) | undefined;

  /** `onFirstRound` is called once the store has been read, or has failed to be. */
  constructor(core: Core, connection: NatsConnection, onFirstRound: () => void) {
    this.#onFirstRound = onFirstRound;
    this.#core = core;
    this.#connection = connection;
  }

  linkUp(): void {
    const { mirror, ticker, post, hints } = this.#core;
    this.#isInDoubt = true;
    // Nothing is done from memory until the store has been read again.
    mirror.distrust();
    ticker.stop();
    post.forget();
    hints.publish(jobSubjects.muster);
    this.run();
  }

  /** For when the store may have changed. */
  run(): void {
    this.#mustRead = true;
    this.#start();
  }

  /** Starts a round, or another after the one under way. */
  #start(): void {
    this.#isWantedAgain = this.#current !== undefined;
    if (this.#current || this.#isStopped) return;
    this.#current = this.#round()
      .catch((error: unknown) => this.#complain(messageOf(error)))
      .finally(() => {
        this.#current = undefined;
        if (!this.#isStopped && !this.#connection.isClosed()) this.#onFirstRound?.();
        this.#onFirstRound = undefined;
        if (this.#isWantedAgain) this.#start();
      });
  }

  /** Hands the lease on, so that a standby takes over at once. */
  async stop(): Promise<void> {
    const { ticker, lease, hints } = this.#core;
    this.#isStopped = true;
    clearInterval(this.#timer);
    await this.#current;
    if (this.#wasLeading) this.#beat({ leaving: true });
    ticker.stop();
    await lease.release().catch(() => undefined);
    hints.publish(jobSubjects.stored);
  }

  async #round(): Promise<void> {
    const core = this.#core;
    const { mirror, lease, ticker, workers, post, log } = core;
    const { orchestrator } = core.config();
    if (this.#isInDoubt || mirror.hasMissedRemovals) {
      await core.streams.ensure(orchestrator.replicas ?? (this.#connection.info?.cluster ? 3 : 1));
      if (await mirror.verify()) ticker.stop();
      post.forget();
      this.#isInDoubt = false;
    }
    const hasRead = await this.#readIfDue();
    await lease.attend(orchestrator.lease);
    if (this.#complaint !== undefined) log.info('The store answers again.');
    this.#complaint = undefined;

    const [nowMs, last] = [performance.now(), this.#last];
    const hasClockStepped = Math.abs(Date.now() - last.wallMs - (nowMs - last.roundMs)) > CLOCK_STEP_MS;
    workers.advanceClock(Math.min(nowMs - last.roundMs, 2 * ROUND_EVERY_MS), orchestrator.lost_after);
    Object.assign(last, { roundMs: nowMs, wallMs: Date.now() });
    this.#tellOfRole();
    if (nowMs - last.membersMs >= TIDY_EVERY_MS) {
      last.membersMs = nowMs;
      post.directory.learnMembers().catch(() => undefined);
    }
    if (!lease.isHeld) {
      ticker.stop();
      post.forget();
      return;
    }

    if (!ticker.isOn || hasClockStepped) ticker.start(allJobNames(core));
    ticker.visitDue();
    // A store that fails is complained of by the next round.
    post.attend(hasRead).catch((error: unknown) => error instanceof StoreUnavailable || log.warn(messageOf(error)));
    if (nowMs - last.beatMs >= BEAT_EVERY_MS - ROUND_EVERY_MS / 2) this.#beat();
    if (nowMs - last.tidyMs >= TIDY_EVERY_MS) {
      last.tidyMs = nowMs;
      void this.#tidy().catch((error: unknown) => log.warn(`Could not tidy the store: ${messageOf(error)}`));
    }
  }

  #tellOfRole(): void {
    const { lease, log, hints } = this.#core;
    if (lease.isHeld === this.#wasLeading) return;
    this.#wasLeading = lease.isHeld;
    log.info(lease.isHeld ? 'Leading.' : 'Standing by: another orchestrator leads.');
    if (lease.isHeld) hints.event({ kind: 'leader', message: `The orchestrator on ${hostname()} leads.` });
  }

  /** A standby reads at each round, since it times the lease by what it sees. */
  async #readIfDue(): Promise<boolean> {
    const { mirror, ticker } = this.#core;
    const nowMs = performance.now();
    const isDue = nowMs - this.#last.readMs >= LEADER_READS_EVERY_MS - ROUND_EVERY_MS / 2;
    if (ticker.isOn && !this.#mustRead && !isDue) return false;
    this.#mustRead = false;
    this.#last.readMs = nowMs;
    await mirror.sync();
    return true;
  }

  #beat(more: Partial<LeaderBeat> = {}): void {
    this.#last.beatMs = performance.now();
    const beat: LeaderBeat = {
      host: hostname(),
      every_s: BEAT_EVERY_MS / 1000,
      lease_s: this.#core.config().orchestrator.lease / 1000,
      ...more,
    };
    this.#core.hints.publish(jobSubjects.leader, beat);
  }

  #complain(message: string): void {
    this.#isInDoubt = this.#mustRead = true;
    if (message !== this.#complaint) this.#core.log.warn(message);
    this.#complaint = message;
  }

  /** Forgets replaced segments, and the removed jobs and absent workers whose history has expired. */
  async #tidy(): Promise<void> {
    const { catalog, mirror } = this.#core;
    const isOld = (ms: number): boolean => Date.now() - ms > FORGET_AFTER_MS;
    await catalog.removeUnused();
    for (const [name, { value }] of mirror.all('job'))
      if (
        value &&
        !catalog.jobs.has(name) &&
        value.runs.length === 0 &&
        isOld(value.recent.at(-1)?.endedMs ?? value.lastSlotMs)
      )
        await mirror.remove('job', name);
    for (const [key, { value }] of mirror.all('bus')) if (value?.worker === null) await mirror.remove('bus', key);
    for (const [name, { value }] of mirror.all('worker'))
      if (value && isOld(value.seenMs)) await mirror.remove('worker', name);
  }
}
