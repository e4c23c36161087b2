import { randomUUID } from 'node:crypto';
import { callsModel, type Order, type RunResult } from '@agent-cpr/calls';
import { pollUntil } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import { Turns, waitIn } from '@agent-cpr/runtime';
import { attempt, type Claim, type Floor } from './run/attempt.ts';
import { unsendable, WORKER_STOPPED, type Ending } from './run/ending.ts';
import { Capture } from './run/output.ts';
import type { Worker } from './worker.ts';

const HINTS_MAX = 20_000;
/** As many as a beat can list. */
const CLAIMS_MAX = 2000;
const KILL_WAIT_MS = 15_000;
const REPORT_WAIT_MS = 3000;

/** Turns hints into claims while there is room, and sees each claim through to a stored result. */
export class Dispatcher {
  /** Claims that have no result yet. */
  readonly active = new Set<Claim>();
  readonly #worker: Worker;
  readonly #hinted = new Set<string>();
  readonly #claiming = new Set<string>();
  readonly #seated = new Set<Claim>();
  readonly #wantingSeat = new Set<() => void>();
  readonly #floor: Floor;
  #running = 0;

  constructor(worker: Worker) {
    this.#worker = worker;
    this.#floor = {
      workdirs: new Turns(),
      leaveSeat: (claim) => this.#leaveSeat(claim),
      awaitSeat: (claim) => this.#awaitSeat(claim),
      countRunning: (change) => {
        worker.localHalt.showRunning((this.#running += change));
        worker.guard.watch(this.#running > 0 ? worker.life : undefined);
      },
    };
    this.#floor.countRunning(0);
    // A claim with no start in the journal started nothing, so its token can still fetch the run.
    for (const [token, { job, result }] of worker.journal.memory.open)
      void (result ? this.#report(result) : this.#see(job, token));
  }

  /** How many runs have processes now. */
  get running(): number {
    return this.#running;
  }

  hint(job: string): void {
    if (this.#hinted.size < HINTS_MAX) this.#hinted.add(job);
    this.pump();
  }

  /** Gives free seats to runs that have waited for their folder, and then to new claims. */
  pump(): void {
    const { service, mesh, journal, localHalt } = this.#worker;
    const hasRoom = (): boolean => this.#seated.size < service.config.worker.concurrency;
    for (const seat of this.#wantingSeat) if (hasRoom()) seat();
    if (!mesh.connection || service.stopping.aborted) return;
    for (const job of this.#hinted) {
      if (!hasRoom() || journal.memory.open.size >= CLAIMS_MAX || localHalt.isOn) return;
      if (this.#claiming.has(job)) continue;
      this.#hinted.delete(job);
      void this.#see(job, randomUUID());
    }
  }

  stopAll(reason: string): void {
    for (const { stop } of this.active) stop.abort(reason);
  }

  /** What is not stored by the end stays in the journal, for the next start. */
  async stop(graceMs: number): Promise<void> {
    const { mesh, journal } = this.#worker;
    const isIdle = (): boolean => ![...this.active].some(({ run }) => run !== undefined);
    await pollUntil(() => (mesh.connection ? this.active.size === 0 : isIdle()), graceMs);
    this.stopAll(WORKER_STOPPED);
    await pollUntil(isIdle, KILL_WAIT_MS);
    await pollUntil(() => journal.memory.open.size === 0 || !mesh.connection, REPORT_WAIT_MS);
  }

  async #see(job: string, token: string): Promise<void> {
    const { mesh, journal } = this.#worker;
    const claim: Claim = { job, token, stop: new AbortController(), output: new Capture() };
    this.active.add(claim);
    this.#seated.add(claim);
    this.#claiming.add(job);
    journal.note({ kind: 'claim', token, job });
    const order = (await mesh.insist('claim', { job, token }))?.order;
    this.#claiming.delete(job);
    if (order) this.pump();
    const result = order && (await this.#carryOut(claim, order));
    journal.note(result ? { kind: 'result', result } : { kind: 'closed', token });
    const reported = result && this.#report(result);
    this.active.delete(claim);
    this.#leaveSeat(claim);
    await reported;
  }

  async #carryOut(claim: Claim, order: Order): Promise<RunResult> {
    const { job, run, number } = order;
    claim.run = run;
    const ending = await attempt(this.#worker, this.#floor, claim, order).catch((error: unknown): Ending => {
      this.#worker.service.log.error({ job, run }, `Unexpected failure: ${messageOf(error)}`);
      const reason = 'The worker failed. Its log has the cause.';
      return { outcome: 'failed', failure: 'crash', reason, cost_usd: callsModel(order.spec) ? null : 0 };
    });
    const { outcome, reason } = ending;
    this.#worker.service.log[outcome === 'ok' ? 'debug' : 'warn']({ job, run, outcome, reason }, 'A run ended.');
    const blank = { ended_at: new Date().toISOString(), cost_usd: 0, output: '', quiet: false };
    return { ...blank, ...ending, job, run, number, token: claim.token, started_at: claim.startedAt };
  }

  async #report(result: RunResult): Promise<void> {
    const { mesh, journal } = this.#worker;
    if (!(await mesh.insist('finish', result))) await mesh.insist('finish', unsendable(result));
    journal.note({ kind: 'closed', token: result.token });
    this.pump();
  }

  #leaveSeat(claim: Claim): void {
    this.#seated.delete(claim);
    this.pump();
  }

  async #awaitSeat(claim: Claim): Promise<void> {
    const waited = waitIn(this.#wantingSeat, claim.stop.signal, () => this.#seated.add(claim));
    this.pump();
    await waited;
  }
}
