import { claimTokens, type Task, type TurnResult } from '@agent-cpr/calls';
import { pollUntil } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import { Claim, type Bridge } from './bridge.ts';
import { takeTurn } from './turn.ts';

/** After a turn that could not start. Its task is first in the queue again, and would be claimed at once. */
const RETRY_AFTER_MS = 1000;
const SYNC_AFTER_MS = 100;
const STOP_GRACE_MS = 3000;
const KILL_WAIT_MS = 15_000;
const REPORT_WAIT_MS = 3000;
const HAD_ITS_TURN =
  'This message has had its turn, and the store has lost the record of that: outcome unknown. It is not tried again.';

/** Claims one message at a time, and sees each through to a stored result. */
export class Loop {
  claim: Claim | undefined;
  /** Why no message is taken just now. */
  problem: string | undefined;
  /** Until the orchestrator has said otherwise. */
  isMeshHalted = true;
  readonly #bridge: Bridge;
  readonly #onProblemChange: () => void;
  readonly #left = new AbortController();
  readonly #nextToken = claimTokens(Date.now());
  #isWanted = false;
  #isBusy = false;
  #isInTurn = false;
  #retryAtMs = 0;

  constructor(bridge: Bridge, onProblemChange: () => void) {
    this.#bridge = bridge;
    this.#onProblemChange = onProblemChange;
  }

  /** Hands in what an earlier bridge left. Without a result, it is a claim that is proven to have started nothing. */
  resume(token: string, result: TurnResult | undefined): void {
    this.claim = new Claim(token);
    this.#occupy(async () => {
      const claimed = result ? undefined : await this.#bridge.line.insist('claim-task', { token }, this.#left.signal);
      await this.#close(claimed?.task ? { task: claimed.task.task, token, state: 'not_started' } : result);
    });
  }

  /** A message may be waiting. */
  wake(): void {
    this.#isWanted = true;
    if (this.#mayClaim()) this.#occupy(() => this.#drain());
  }

  /** Asks the backend whether it is ready, unless that is about to be asked anyway. */
  checkBackend(): void {
    if (this.#isWanted && this.#mayClaim()) this.wake();
    else this.#occupy(() => this.#isBackendReady().then((isReady) => (isReady ? this.#drain() : undefined)));
  }

  /** What is not stored by the end stays in the journal, for the next start. */
  async stop(): Promise<void> {
    await pollUntil(() => !this.#isInTurn, STOP_GRACE_MS);
    this.claim?.stop('failed', 'The bridge was stopped during the turn, so its outcome is unknown.');
    await pollUntil(() => !this.#isInTurn, KILL_WAIT_MS);
    await pollUntil(() => !this.claim || !this.#bridge.line.connection, REPORT_WAIT_MS);
    this.#left.abort();
  }

  #occupy(work: () => Promise<void>): void {
    if (this.#isBusy) return;
    this.#isBusy = true;
    void work()
      .catch((error: unknown) => this.#bridge.service.log.error(`Unexpected failure: ${messageOf(error)}`))
      .finally(() => {
        this.#isBusy = false;
        this.claim = undefined;
        if (this.#isWanted && this.problem === undefined) this.wake();
      });
  }

  #mayClaim(): boolean {
    const { line, localHalt, service } = this.#bridge;
    const isHeld = this.isMeshHalted || service.stopping.aborted || performance.now() < this.#retryAtMs;
    return !isHeld && line.connection !== undefined && !localHalt.isOn;
  }

  async #isBackendReady(): Promise<boolean> {
    const { backend, service } = this.#bridge;
    const problem = await backend.problem().catch(messageOf);
    if (problem !== this.problem) {
      service.log.warn(problem === undefined ? 'The backend is ready again.' : `Messages wait. ${problem}`);
      this.problem = problem;
      this.#onProblemChange();
    }
    return problem === undefined;
  }

  async #drain(): Promise<void> {
    while (this.#isWanted && (await this.#isBackendReady()) && this.#mayClaim()) {
      this.#isWanted = false;
      await this.#seeThrough(new Claim(this.#nextToken()));
    }
  }

  async #seeThrough(claim: Claim): Promise<void> {
    const { line, journal } = this.#bridge;
    const { token } = claim;
    this.claim = claim;
    journal.note({ kind: 'claim', token });
    const task = (await line.insist('claim-task', { token }, this.#left.signal))?.task;
    if (!task) return this.#close(undefined);
    claim.task = task.task;
    const result = await this.#turnOnce(claim, task);
    if (result.state === 'not_started') this.#retryAtMs = performance.now() + RETRY_AFTER_MS;
    await this.#close(result);
  }

  async #turnOnce(claim: Claim, task: Task): Promise<TurnResult> {
    const { journal, turnsTaken, localHalt } = this.#bridge;
    const ids = { task: task.task, token: claim.token };
    if (turnsTaken.has(task)) return { ...ids, state: 'failed', reason: HAD_ITS_TURN };
    const mayStart = (): boolean => this.#mayClaim() && !claim.stopped;
    let result: TurnResult = { ...ids, state: 'not_started' };
    if (!mayStart() || !journal.note({ kind: 'start', ...ids })) return result;
    this.#isInTurn = true;
    localHalt.showRunning(1);
    if ((await turnsTaken.add(task)) && mayStart()) result = await takeTurn(this.#bridge, claim, task);
    if (result.state === 'not_started') await turnsTaken.remove(task);
    localHalt.showRunning(0);
    this.#isInTurn = false;
    return result;
  }

  async #close(result: TurnResult | undefined): Promise<void> {
    const { line, journal } = this.#bridge;
    const { signal } = this.#left;
    if (result && !signal.aborted) {
      journal.note({ kind: 'result', result });
      // As a rule the orchestrator has it before the disk could.
      const timer = setTimeout(() => void journal.sync(), SYNC_AFTER_MS);
      const { task, token } = result;
      const reason = 'The agent answered, but the answer could not be stored.';
      const receipt =
        (await line.insist('finish-task', result, signal)) ??
        (await line.insist('finish-task', { task, token, state: 'failed', reason }, signal));
      clearTimeout(timer);
      if (receipt?.waiting) this.#isWanted = true;
    }
    if (!signal.aborted) journal.note({ kind: 'closed' });
    this.claim = undefined;
  }
}
