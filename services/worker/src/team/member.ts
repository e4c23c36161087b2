import { runPrompt, traitsOf, type PromptRequest, type PromptResult } from '@agent-cpr/agents';
import type { Member, TeamSession } from '@agent-cpr/calls';
import { sleep } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import { REVIEWER, sumOfCosts, type Dismissal, type MemberFacts } from '@agent-cpr/teams';
import type { SessionLog } from './log.ts';

export type Driver = Pick<Member, 'agent' | 'model' | 'provider'>;
export type MemberView = TeamSession['members'][number];

export interface MemberPlan {
  id: string;
  role: string;
  request: Omit<PromptRequest, keyof Driver | 'onOutput'>;
  /** What it starts on, and then what it may turn to. */
  drivers: readonly [Driver, ...Driver[]];
  /** The most that it may spend, where it has a limit of its own. */
  capUsd(): number | undefined;
  /** Why the model policy forbids this driver now, if it does. */
  refusalOf(driver: Driver): string | undefined;
  onFault(fault: NonNullable<TeamSession['cli_fault']>): void;
  onStarted(driver: Driver, pid: number): void;
  log: SessionLog;
}

/** For a member that loses the race for its CLI's database. */
const RACE_TRIES = 5;
const RACE_PAUSE_MS = 500;
/** A provider's short outage is not worth a member. A refused login is not waited for. */
const RETRY_WAIT_MS = 120_000;
const TAIL_CHARS = 4096;

export const cliOf = ({ agent }: Driver): string => (typeof agent === 'string' ? agent : 'command');

/** One member of a session, from its start to its end, on one driver after another. */
export class RunningMember {
  readonly view: MemberView;
  /** The one that `view` shows. */
  agent: Driver['agent'];
  /** What it runs or last ran on. Unset before its start, and when the model policy has refused that. */
  driver: Driver | undefined;
  /** Why it could not work at all, if it could not. */
  startFailure: 'auth' | 'setup' | undefined;
  readonly #plan: MemberPlan;
  readonly #stop = new AbortController();
  readonly #earlierCosts: (number | null)[] = [];
  #dismissal: Dismissal | undefined;
  #isCapped = false;
  #activeAtMs = performance.now();
  #tail = '';

  constructor(plan: MemberPlan) {
    const [first] = plan.drivers;
    this.#plan = plan;
    this.agent = first.agent;
    this.view = { id: plan.id, role: plan.role, cli: cliOf(first), model: first.model, state: 'running', cost_usd: 0 };
  }

  get facts(): MemberFacts {
    const { id, role, state } = this.view;
    const silentMs = performance.now() - this.#activeAtMs;
    return { id, isReviewer: role === REVIEWER, isRunning: state === 'running', isCapped: this.#isCapped, silentMs };
  }

  noteActivity(): void {
    this.#activeAtMs = performance.now();
  }

  dismiss(state: Dismissal['state'], reason: string): void {
    this.#dismissal ??= { id: this.view.id, state, reason };
    this.#stop.abort();
  }

  /** Resolves once none of its processes is left. It does not throw. */
  async run(): Promise<void> {
    const { id, drivers, log } = this.#plan;
    for (const driver of drivers) {
      const result = await this.#runOn(driver);
      const { failure, reason = '' } = result;
      this.startFailure = failure === 'auth' || failure === 'setup' ? failure : undefined;
      if (this.startFailure) this.#plan.onFault({ kind: this.startFailure, cli: cliOf(driver), reason });
      if (!this.startFailure || driver === drivers.at(-1) || this.#dismissal) {
        this.#end(result);
        return;
      }
      log.say(`${id} turns to the fallback. ${reason}`);
    }
  }

  async #runOn(driver: Driver): Promise<PromptResult> {
    this.agent = driver.agent;
    Object.assign(this.view, { cli: cliOf(driver), model: driver.model, pid: undefined });
    this.driver = undefined;
    const refusal = this.#plan.refusalOf(driver);
    if (refusal !== undefined) return { outcome: 'failed', failure: 'setup', reason: refusal, answer: '', costUsd: 0 };
    this.driver = driver;
    const { databaseInUse } = traitsOf(driver.agent);
    for (let tries = 1; ; tries++) {
      const result = await this.#runOnce(driver);
      const hasDoneNothing = result.outcome === 'failed' && !result.tokens;
      const hasLostRace = hasDoneNothing && databaseInUse?.test(`${this.#tail} ${result.reason ?? ''}`);
      if (!hasLostRace || tries === RACE_TRIES) return result;
      this.#earlierCosts.pop();
      this.#plan.log.say(`${this.view.id} is started again: the database of ${cliOf(driver)} was in use.`);
      await sleep(tries * RACE_PAUSE_MS * (1 + Math.random()));
    }
  }

  async #runOnce(driver: Driver): Promise<PromptResult> {
    const { agent, model, provider } = driver;
    const capUsd = this.#plan.capUsd();
    const { id, request, log } = this.#plan;
    const spentUsd = sumOfCosts(this.#earlierCosts) ?? 0;
    this.#tail = '';
    this.noteActivity();
    const result = await runPrompt({
      ...request,
      agent,
      model,
      provider,
      budgetUsd: capUsd === undefined ? undefined : capUsd - spentUsd,
      needsNoAnswer: true,
      retryWaitMs: RETRY_WAIT_MS,
      signal: this.#stop.signal,
      onStarted: ({ pid }) => {
        this.view.pid = pid;
        this.view.cost_usd = sumOfCosts([...this.#earlierCosts, null]);
        try {
          this.#plan.onStarted(driver, pid);
        } catch (error) {
          log.say(`The bus does not know the process of ${id}: ${messageOf(error)}`);
        }
      },
      onActivity: ({ costUsd = null }) => {
        this.noteActivity();
        this.view.cost_usd = sumOfCosts([...this.#earlierCosts, costUsd]);
      },
      onOutput: (text) => {
        this.#tail = (this.#tail + text).slice(-TAIL_CHARS);
        log.printed(id, text);
      },
    });
    log.flush(id);
    const wasTurnedAway = (result.failure === 'auth' || result.failure === 'setup') && !result.tokens;
    this.#earlierCosts.push(result.costUsd ?? (wasTurnedAway ? 0 : null));
    this.view.cost_usd = sumOfCosts(this.#earlierCosts);
    return result;
  }

  #end({ outcome, reason, isOverBudget = false }: PromptResult): void {
    const { view } = this;
    this.#isCapped = isOverBudget;
    if (isOverBudget) Object.assign(view, { state: 'stopped', reason: 'It reached its share of the spend limit.' });
    else if (outcome === 'cancelled' && this.#dismissal) Object.assign(view, this.#dismissal);
    else Object.assign(view, { state: outcome === 'ok' ? 'done' : 'dead', reason });
    this.#plan.log.say(`${view.id} is ${view.state}. ${view.reason ?? ''}`);
  }
}
