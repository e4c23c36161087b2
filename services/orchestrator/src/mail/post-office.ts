import { isFinal, jobSubjects } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import { formatDuration } from '@agent-cpr/protocol';
import { Turns } from '@agent-cpr/runtime';
import type { Hints } from '../hints.ts';
import type { Mirror } from '../store/mirror.ts';
import type { Streams } from '../store/streams.ts';
import { Directory } from './directory.ts';
import { Letters } from './letters.ts';
import { mailSettings, Rates, type MailSettings } from './limits.ts';
import { abandoned, expired, lateAnswer, owedLate, type Letter } from './rules.ts';
import { Waiters } from './waiters.ts';

export interface PostParts {
  streams: Streams;
  mirror: Mirror;
  hints: Hints;
  config: () => Config;
}

/** Who worded a task's reason. A bridge's is for the sender alone, so it stays out of the events, which all may read. */
type Author = 'orchestrator' | 'bridge';

/** Peer messages, on the leader. Each step is a compare-and-set on one task, so a deposed leader's are harmless. */
export class PostOffice {
  readonly directory: Directory;
  readonly waiters = new Waiters();
  readonly rates = new Rates();
  /** One receiver's claims, and one pair's messages, are taken in order. */
  readonly turns = new Turns();
  readonly #parts: PostParts;
  readonly #vouchedMs = new Map<string, number>();
  #letters: Promise<Letters> | undefined;
  #attending: Promise<void> | undefined;
  #lastQueuedMs = 0;

  constructor(parts: PostParts) {
    this.#parts = parts;
    this.directory = new Directory(parts.mirror, parts.config);
  }

  get settings(): MailSettings {
    return mailSettings(this.#parts.config());
  }

  /** The time, but never the same twice, so that a queue keeps its order. */
  queueTimeMs(): number {
    return (this.#lastQueuedMs = Math.max(Date.now(), this.#lastQueuedMs + 0.01));
  }

  letters(): Promise<Letters> {
    const { streams, mirror } = this.#parts;
    return (this.#letters ??= new Letters(streams, mirror, (letter) => this.waiters.tell(letter))
      .load()
      .catch((error: unknown) => {
        this.#letters = undefined;
        throw error;
      }));
  }

  /** Another leader may write meanwhile, and no bridge can be blamed for the silence. */
  forget(): void {
    this.#letters = undefined;
    this.#vouchedMs.clear();
    this.waiters.endAll();
  }

  /** Applies a rule to a task, and sends what follows from it. */
  async change(id: string, rule: (letter: Letter) => Letter, author?: Author): Promise<Letter | undefined> {
    let version = 0;
    const letter = await (
      await this.letters()
    ).update(id, (before) => {
      const after = rule(before);
      version = before.version;
      const needsTelling = this.directory.hasBridge(after.from) && !this.waiters.isAwaitedByAsker(after);
      return needsTelling ? owedLate(before, after, Date.now()) : after;
    });
    if (letter && letter.version > version) this.announce(letter, author);
    return letter;
  }

  announce({ task, from, to, state, token, reason }: Letter, author: Author = 'orchestrator'): void {
    const { hints } = this.#parts;
    if (state === 'submitted') hints.publish(jobSubjects.mail(to), { task });
    if (!isFinal(state)) return;
    if (token !== undefined) hints.publish(jobSubjects.mail(to), { stop: true });
    const why = reason && author === 'orchestrator' ? ` ${reason}` : '';
    hints.event({
      kind: 'message',
      sender: from.slice(0, 80),
      outcome: state,
      message: `Task ${task} for ${to}.${why}`,
    });
  }

  /** The agents that have a turn in hand. A standby has to read that from the store. */
  async agentsInTurn(isLeading: boolean): Promise<string[]> {
    const { streams, mirror } = this.#parts;
    const letters = await (isLeading ? this.letters() : new Letters(streams, mirror, () => undefined).load());
    return letters.open.flatMap(({ to, token }) => (token === undefined ? [] : to));
  }

  vouch({ task }: Letter): void {
    this.#vouchedMs.set(task, performance.now());
  }

  /** The leader's steady work. It runs beside the rounds, so that jobs never wait for it. */
  attend(readsStore: boolean): Promise<void> {
    return (this.#attending ??= this.#attend(readsStore).finally(() => (this.#attending = undefined)));
  }

  async #attend(readsStore: boolean): Promise<void> {
    const letters = await this.letters();
    if (readsStore) await letters.keepUp();
    for (const letter of letters.open) await this.#attendTo(letters, letter);
    const inHand = new Set(letters.open.flatMap(({ task, token }) => (token ? task : [])));
    for (const task of this.#vouchedMs.keys()) if (!inHand.has(task)) this.#vouchedMs.delete(task);
  }

  async #attendTo(letters: Letters, letter: Letter): Promise<void> {
    const { task, to, token, lateAtMs = Infinity } = letter;
    const nowMs = Date.now();
    if (expired(letter, nowMs) !== letter) await this.change(task, (one) => expired(one, nowMs));
    if (token !== undefined) {
      if (!this.#vouchedMs.has(task)) this.vouch(letter);
      const silentMs = performance.now() - (this.#vouchedMs.get(task) ?? 0);
      const cause = `The bridge of ${to} was silent for ${formatDuration(silentMs)} during the turn.`;
      if (silentMs > this.#parts.config().orchestrator.lost_after)
        await this.change(task, (one) => abandoned(one, token, cause, nowMs));
    }
    if (nowMs < lateAtMs || (await letters.get(task))?.lateAtMs !== lateAtMs) return;
    // Its id follows from the task, so a crash between these two writes sends nothing twice.
    this.announce(await letters.add(lateAnswer(letter, this.queueTimeMs(), this.settings.expire_after)));
    await letters.update(task, (one) => (one.lateAtMs === lateAtMs ? { ...one, lateAtMs: undefined } : one));
  }
}
