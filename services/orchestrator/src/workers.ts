import { JOB_DEFAULTS, LOCAL_HALT_ID, WORKER_BEAT_EVERY_MS, type Job, type WorkerBeat } from '@agent-cpr/calls';
import type { Mirror } from './store/mirror.ts';
import { DAY_MS } from './time.ts';

const LIVE_FOR_MS = 4 * WORKER_BEAT_EVERY_MS;
const WORKERS_MAX = 1000;
const SAVE_EVERY_MS = DAY_MS;

interface Heard {
  beat: WorkerBeat;
  atMs: number;
}

export interface WorkerView {
  name: string;
  /** Undefined unless it is live. */
  beat: WorkerBeat | undefined;
  agents: string[];
  targets: string[];
}

/** The workers, as their heartbeats show them. Time here runs only while this orchestrator could have heard them. */
export class Workers {
  readonly #mirror: Mirror;
  readonly #heard = new Map<string, Heard>();
  /** When each claim was last listed by its worker, or first asked about. */
  readonly #vouched = new Map<string, number>();
  #nowMs = 0;
  #turn = 0;

  constructor(mirror: Mirror) {
    this.#mirror = mirror;
  }

  advanceClock(elapsedMs: number, lostAfterMs: number): void {
    this.#nowMs += elapsedMs;
    for (const [key, atMs] of this.#vouched) if (this.#nowMs - atMs > 2 * lostAfterMs) this.#vouched.delete(key);
  }

  /** Returns whether the worker has just come up. */
  hear(name: string, beat: WorkerBeat): boolean {
    if (this.#heard.size >= WORKERS_MAX && !this.#heard.has(name)) return false;
    const wasLive = this.beatOf(name) !== undefined;
    this.#heard.set(name, { beat, atMs: this.#nowMs });
    for (const token of beat.tokens)
      if (this.#vouched.has(`${name} ${token}`)) this.#vouched.set(`${name} ${token}`, this.#nowMs);
    return !wasLive && !beat.leaving;
  }

  /** Stores what a worker offers, so that jobs can be checked against it while it is down. */
  async remember(name: string, { agents, targets }: WorkerBeat): Promise<void> {
    const known = this.#mirror.get('worker', name);
    const isCurrent =
      known &&
      Date.now() - known.seenMs < SAVE_EVERY_MS &&
      String([known.agents, '', known.targets]) === String([agents, '', targets]);
    if (!isCurrent && this.#heard.has(name))
      await this.#mirror.put('worker', name, { agents, targets, seenMs: Date.now() });
  }

  beatOf(name: string): WorkerBeat | undefined {
    const heard = this.#heard.get(name);
    return heard && !heard.beat.leaving && this.#nowMs - heard.atMs <= LIVE_FOR_MS ? heard.beat : undefined;
  }

  /** Every worker that has been seen, live or not. */
  all(): WorkerView[] {
    return [...new Set([...this.#mirror.all('worker').keys(), ...this.#heard.keys()])].sort().map((name) => {
      const { agents = [], targets = [] } = this.#heard.get(name)?.beat ?? this.#mirror.get('worker', name) ?? {};
      return { name, beat: this.beatOf(name), agents, targets };
    });
  }

  /**
   * The live workers that could run the job. One without the agent, or with a full disk, still gets it when there is
   * no other: the run then fails with the reason.
   */
  ableToRun({ host, prompt, agent = JOB_DEFAULTS.agent }: Job): string[] {
    const live = (host ? [host] : [...this.#heard.keys()]).filter(
      (name) => this.beatOf(name) && this.beatOf(name)?.halt !== LOCAL_HALT_ID,
    );
    const equipped =
      prompt && typeof agent === 'string' ? this.#preferring(live, ({ agents }) => agents.includes(agent)) : live;
    return this.#preferring(equipped, (beat) => !beat.is_disk_full);
  }

  /** Takes turns among those with room, so that a run that nobody claims is offered to another. */
  pick(spec: Job): string | undefined {
    const choices = this.#preferring(this.ableToRun(spec), ({ running, concurrency }) => running < concurrency);
    return spec.host ?? choices[this.#turn++ % choices.length];
  }

  /** For how long the worker has not listed this claim. */
  unvouchedMs(worker: string, token: string): number {
    const key = `${worker} ${token}`;
    if (!this.#vouched.has(key)) this.#vouched.set(key, this.#nowMs);
    return this.#nowMs - (this.#vouched.get(key) ?? 0);
  }

  /** A worker that has this named target, unless `usual` has it too. */
  courierOf(target: string, usual: string): string | undefined {
    const having = this.all().filter(({ targets }) => targets.includes(target));
    return having.some(({ name }) => name === usual) ? usual : (having.find(({ beat }) => beat) ?? having[0])?.name;
  }

  /** Those that pass, or all of them when none does. */
  #preferring(names: string[], passes: (beat: WorkerBeat) => boolean): string[] {
    const passing = names.filter((name) => {
      const beat = this.beatOf(name);
      return beat && passes(beat);
    });
    return passing.length > 0 ? passing : names;
  }
}
