import { isSameProcess, Pulse } from '@agent-cpr/proc';
import { messageOf, timerDelay } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import { currentRedactor, type Agent } from '../agent.ts';
import type { Observation } from '../gateway/observer.ts';
import { LastGoodKeeper } from '../last-good/store.ts';
import type { RepairQueue } from '../repairs/queue.ts';
import { Healer } from './healer.ts';
import type { Incident } from './incident.ts';

/** The process table is asked between checks whether the gateway lives. Waking up for that is much of an idle daemon's CPU. */
const pulseEveryMs = (checkEveryMs: number): number => Math.min(Math.max(checkEveryMs / 10, 50), 500);
const OVERLAPPING_CHECKS_MAX = 8;

export interface GatewayWatchParts {
  agent: Agent;
  repairs: RepairQueue;
  incident: Incident;
  log: Logger;
  /** Called with each check, and whether its state is a new one. */
  onCheck(seen: Observation, hasChanged: boolean): void;
}

/** Checks the gateway at a fixed rate, and hands each result to the healer. It needs no NATS. */
export class GatewayWatch {
  readonly #parts: GatewayWatchParts;
  readonly #healer: Healer;
  readonly #lastGood: LastGoodKeeper;
  #signal: AbortSignal | undefined;
  #last: Observation | undefined;
  #pulse: Pulse | undefined;
  #checksStarted = 0;
  #checksOpen = 0;
  /** A check with a lower number began before something that was acted on, so it is out of date. */
  #firstFreshCheck = 0;
  #isActing = false;

  constructor(parts: GatewayWatchParts) {
    this.#parts = parts;
    this.#healer = new Healer(parts.agent, parts.repairs, parts.incident);
    this.#lastGood = new LastGoodKeeper(parts.agent);
  }

  /** Runs with the current config until `signal` aborts. */
  start(signal: AbortSignal): void {
    const { everyMs, heal } = this.#parts.agent.config.watch;
    this.#signal = signal;
    const timers = [
      setInterval(() => this.check(), timerDelay(everyMs)),
      heal ? setInterval(() => this.#feelPulse(), pulseEveryMs(everyMs)) : undefined,
    ];
    signal.addEventListener('abort', () => timers.forEach(clearInterval));
    this.check();
  }

  /** Checks overlap, so that an endpoint that hangs does not slow the count of failures. */
  check(): void {
    const { agent, repairs, log } = this.#parts;
    if (
      this.#isActing ||
      !repairs.isIdle ||
      this.#checksOpen >= Math.min(agent.config.watch.failures, OVERLAPPING_CHECKS_MAX)
    )
      return;
    this.#checksOpen += 1;
    void this.#check(this.#checksStarted++)
      .catch((error: unknown) => log.error(`Could not check the gateway: ${messageOf(error)}`))
      .finally(() => (this.#checksOpen -= 1));
  }

  #feelPulse(): void {
    if (this.#pulse?.isAlive() === false) this.check();
  }

  #remember(seen: Observation): void {
    this.#last = seen;
    const process = seen.live?.process;
    if (isSameProcess(process, this.#pulse?.process)) return;
    this.#pulse?.close();
    this.#pulse = process && new Pulse(process);
  }

  async #check(number: number): Promise<void> {
    const { agent, repairs, log } = this.#parts;
    const repairsBefore = repairs.finished;
    if (await agent.state.intent.read()) {
      const resumed = await repairs.resume();
      if (resumed) log.warn({ ok: resumed.ok }, 'Finished a repair that was cut short.');
      return;
    }
    const seen = await agent.gateway.observer.observe({ routine: true });
    const isUnderRepair = seen.state !== 'running' && (await agent.state.intent.read()) !== undefined;
    const isOutdated = number < this.#firstFreshCheck || repairs.finished !== repairsBefore || !repairs.isIdle;
    if (isUnderRepair || isOutdated || this.#isActing || this.#signal?.aborted) return;

    this.#firstFreshCheck = number + 1;
    this.#isActing = true;
    const hasRepaired = await this.#act(seen).finally(() => (this.#isActing = false));
    if (!hasRepaired) return;
    this.#firstFreshCheck = this.#checksStarted;
    setImmediate(() => this.check());
  }

  async #act(seen: Observation): Promise<boolean> {
    const { agent, log } = this.#parts;
    const previous = this.#last;
    const hasChanged = seen.state !== previous?.state;
    this.#remember(seen);
    if (hasChanged) await currentRedactor(agent);
    this.#parts.onCheck(seen, hasChanged);
    if (hasChanged) {
      const message = `The gateway is ${seen.state}.${seen.state === 'running' ? '' : ` ${seen.findings[0]?.message ?? ''}`}`;
      log[seen.state === 'running' ? 'info' : 'warn'](
        { state: seen.state, gateway_pid: seen.live?.process.pid },
        message,
      );
      if (previous) void agent.events.record({ kind: 'state', outcome: seen.state, message });
    }
    if (seen.live && !seen.inTransition && seen.state !== 'unresponsive') {
      if (await agent.state.leftDown.read()) await agent.state.leftDown.write(undefined);
      await this.#lastGood
        .consider(seen)
        .catch((error: unknown) => log.warn(`Could not keep the config as last good: ${messageOf(error)}`));
    }
    return this.#healer.consider(seen);
  }
}
