import { BRIDGE_BEAT_EVERY_MS, REASON_CHARS_MAX, type BridgeBeat } from '@agent-cpr/calls';
import { LOCAL_HALT_REASON } from '@agent-cpr/runtime';
import type { Bridge } from './bridge.ts';
import type { Loop } from './loop.ts';

export type Card = Pick<BridgeBeat, 'url' | 'description' | 'skills'>;

/** The bridge's beats, and its obedience: it asks whether the turn must stop, and watches for a halt of this host. */
export class Presence {
  readonly #bridge: Bridge;
  readonly #loop: Loop;
  readonly #card: Card;
  readonly #timer: NodeJS.Timeout;
  #isAsking = false;
  #mustAsk = false;
  #isKnown = false;
  #isHaltedLocally = false;

  constructor(bridge: Bridge, loop: Loop, card: Card) {
    this.#bridge = bridge;
    this.#loop = loop;
    this.#card = card;
    const round = (): void => {
      this.beat();
      loop.checkBackend();
    };
    this.#timer = setInterval(round, BRIDGE_BEAT_EVERY_MS);
    bridge.localHalt.watch((isOn) => this.#obeyLocalHalt(isOn));
  }

  /** Hints that come during one beat share the next. */
  beat(): void {
    this.#mustAsk = this.#isAsking;
    if (this.#isAsking) return;
    this.#isAsking = true;
    void this.#ask().finally(() => {
      this.#isAsking = false;
      if (this.#mustAsk) this.beat();
    });
  }

  leave(): void {
    clearInterval(this.#timer);
    this.#bridge.localHalt.unwatch();
  }

  async #ask(): Promise<void> {
    const { line, backend, localHalt, service } = this.#bridge;
    const { claim } = this.#loop;
    const task = claim?.task;
    const problem = localHalt.isOn ? `${LOCAL_HALT_REASON} End that with cpr resume --local.` : this.#loop.problem;
    const beat = {
      ...this.#card,
      token: claim?.token ?? null,
      backend: backend.name,
      problem: problem && service.redactor.text(problem).slice(0, REASON_CHARS_MAX),
      warning: backend.warning?.()?.slice(0, REASON_CHARS_MAX),
    };
    // A beat that is lost must not hold up the next, which vouches for the turn.
    const answer = await line.ask('bridge-beat', beat, BRIDGE_BEAT_EVERY_MS);
    if (!answer) return;
    if (!this.#isKnown) service.log.info('The orchestrator knows this bridge.');
    this.#isKnown = true;
    this.#loop.isMeshHalted = answer.is_halted;
    const stop = answer.stop ?? (answer.is_halted ? 'The mesh was halted.' : undefined);
    // What is said of a claim that had no task yet may be out of date.
    if (stop !== undefined && task !== undefined) claim?.stop('canceled', stop);
    else if (stop !== undefined && claim?.task !== undefined) this.#mustAsk = true;
    if (answer.waiting > 0) this.#loop.wake();
  }

  #obeyLocalHalt(isOn: boolean): void {
    if (isOn) this.#loop.claim?.stop('canceled', LOCAL_HALT_REASON);
    if (isOn === this.#isHaltedLocally) return;
    this.#isHaltedLocally = isOn;
    this.#bridge.service.log.warn(isOn ? LOCAL_HALT_REASON : 'The halt of this host has ended.');
    this.beat();
  }
}
