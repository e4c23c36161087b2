import { isSameProcess } from '@agent-cpr/proc';
import { replyErrorOf, type ErrorBody } from '@agent-cpr/protocol';
import type { Agent } from '../agent.ts';
import { commandEvent } from '../events.ts';
import type { Observation } from '../gateway/observer.ts';
import { describeChanges } from '../last-good/changes.ts';
import type { RepairRequest } from '../repairs/exclusive.ts';
import type { RepairQueue } from '../repairs/queue.ts';
import { heldUntil, type Outcome } from '../state.ts';
import { gatewayRecovered, gatewayTrouble, healingGaveUp, healingSender } from './gateway-news.ts';
import { afterAttempt, decideHealing, FRESH_MEMORY, type Check } from './healing.ts';
import type { Incident } from './incident.ts';

/** With a generous budget, a person is still told after this many restarts have failed. */
const FAILED_ATTEMPTS_BEFORE_ESCALATING = 3;

/** Acts on each check of the gateway as `decideHealing` says. */
export class Healer {
  readonly #agent: Agent;
  readonly #repairs: RepairQueue;
  readonly #incident: Incident;
  #memory = FRESH_MEMORY;
  #last: Observation | undefined;
  #lastFailure: ErrorBody | undefined;
  #lastRefusal: string | undefined;

  constructor(agent: Agent, repairs: RepairQueue, incident: Incident) {
    this.#agent = agent;
    this.#repairs = repairs;
    this.#incident = incident;
  }

  /** Returns whether it tried a repair. */
  async consider(seen: Observation): Promise<boolean> {
    const agent = this.#agent;
    const { watch } = agent.config;
    // Another process has not earned the failures of the one before it.
    if (!isSameProcess(seen.live?.process, this.#last?.live?.process))
      this.#memory = { ...this.#memory, deafChecks: 0, excusedSinceMs: undefined };
    this.#last = seen;
    const { memory, verdict } = decideHealing(this.#memory, await this.#checkOf(seen), watch, performance.now());
    this.#memory = memory;
    if (verdict === 'well' || verdict === 'off') {
      this.#lastFailure = this.#lastRefusal = undefined;
      await this.#incident.well(watch.everyMs * (watch.failures - 0.5), (openedMs) =>
        gatewayRecovered(agent, seen, openedMs),
      );
    } else if (verdict === 'wait') this.#incident.notWell();
    else if (verdict === 'report') await this.#incident.open(gatewayTrouble(agent, seen, false));
    else await this.#restart(seen);
    return verdict === 'restart';
  }

  async #checkOf({ state, inTransition, isIncurable, live }: Observation): Promise<Check> {
    return {
      state,
      inTransition,
      isIncurable,
      isFrozen: live?.process.condition === 'frozen',
      inStartGrace: live?.inStartGrace ?? false,
      hasTurnInFlight: (live?.report.activeTurns ?? 0) > 0,
      isHeld: state !== 'running' && (await heldUntil(this.#agent.state)) !== null,
    };
  }

  async #restart(seen: Observation): Promise<void> {
    const agent = this.#agent;
    const progress = { hasBegun: false, told: Promise.resolve() };
    // The alert goes out beside the restart, not before it, and only once the restart has passed its checks.
    const onBegun = (): void => {
      progress.hasBegun = true;
      progress.told = this.#incident.open(gatewayTrouble(agent, seen, true));
    };
    let outcome = await this.#submit({
      command: 'restart-gateway',
      onlyIfStill: { process: seen.live?.process },
      onBegun,
    });
    await progress.told;
    // Someone else is repairing it, or has.
    if (!outcome.ok && outcome.error.code === 'busy') return;

    const isStartProblem = !outcome.ok && (progress.hasBegun || !seen.live);
    if (isStartProblem && agent.config.watch.rollback && (await describeChanges(agent)).length > 0) {
      await this.#incident.open(gatewayTrouble(agent, seen, true));
      outcome = await this.#submit({ command: 'rollback-config' });
    }
    const result = outcome.ok ? 'ok' : progress.hasBegun ? 'failed' : 'refused';
    this.#memory = afterAttempt(this.#memory, result, agent.config.watch, performance.now());
    if (outcome.ok) return;
    if (result === 'refused' || this.#memory.failedAttempts >= FAILED_ATTEMPTS_BEFORE_ESCALATING) {
      const earlier = result === 'refused' && this.#lastFailure ? [this.#lastFailure] : [];
      await this.#incident.escalate(await healingGaveUp(agent, seen, [...earlier, outcome.error]));
    }
    if (result === 'failed') this.#lastFailure = outcome.error;
  }

  async #submit(details: Omit<RepairRequest, 'sender' | 'arrivedMs'>): Promise<Outcome> {
    const request = { ...details, sender: healingSender(this.#agent), arrivedMs: Date.now() };
    const { outcome, refusal } = await this.#repairs.submit(request).then(
      (done) => ({ outcome: done, refusal: undefined }),
      (thrown: unknown) => {
        const error = replyErrorOf(thrown);
        return { outcome: { ok: false as const, error }, refusal: error.code };
      },
    );
    // A refusal repeats at every try, and is recorded once.
    if (refusal !== 'busy' && (refusal === undefined || refusal !== this.#lastRefusal))
      await this.#agent.events.record(commandEvent(request, outcome));
    this.#lastRefusal = refusal;
    return outcome;
  }
}
