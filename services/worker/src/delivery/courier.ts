import { REASON_CHARS_MAX, type Parcel } from '@agent-cpr/calls';
import { pollUntil } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import type { Worker } from '../worker.ts';
import { send, type Report } from './send.ts';

const JOBS_AT_ONCE = 8;
const HINTS_MAX = 20_000;
/** Short, since a parcel may be lost on its way here. An offer that comes during its attempt waits for the report. */
const HOLD_MS = 10_000;
const ATTEMPT_MAX_MS = 240_000;
const REPORT_WAIT_MS = 2000;

/** Makes the deliveries that the orchestrator has for this worker, beside the runs. One job's go in order. */
export class Courier {
  readonly #worker: Worker;
  readonly #hinted = new Set<string>();
  readonly #serving = new Map<string, AbortController>();

  constructor(worker: Worker) {
    this.#worker = worker;
  }

  hint(job: string): void {
    if (this.#hinted.size < HINTS_MAX) this.#hinted.add(job);
    this.#pump();
  }

  async stop(graceMs: number): Promise<void> {
    const isIdle = (): boolean => this.#serving.size === 0;
    await pollUntil(isIdle, graceMs);
    for (const attempt of this.#serving.values()) attempt.abort();
    await pollUntil(isIdle, REPORT_WAIT_MS);
  }

  #pump(): void {
    for (const job of this.#hinted) {
      if (this.#serving.size >= JOBS_AT_ONCE || this.#worker.service.stopping.aborted) return;
      if (this.#serving.has(job)) continue;
      const attempt = new AbortController();
      this.#hinted.delete(job);
      this.#serving.set(job, attempt);
      void this.#serveOne(job, attempt).finally(() => {
        this.#serving.delete(job);
        this.#pump();
      });
    }
  }

  /** After a parcel the job goes to the back of the line, so that a busy one cannot shut out the rest. */
  async #serveOne(job: string, attempt: AbortController): Promise<void> {
    const { mesh, service } = this.#worker;
    const parcel = (await mesh.ask('take-parcel', { job, hold_ms: HOLD_MS }))?.parcel;
    if (!parcel) return;
    const { run, target } = parcel;
    const timer = setTimeout(() => attempt.abort(), ATTEMPT_MAX_MS);
    const report = await this.#sendOnce(parcel, attempt.signal).catch((error: unknown): Report => ({
      outcome: 'retry',
      reason: messageOf(error),
      parts_accepted: parcel.parts_accepted,
    }));
    clearTimeout(timer);
    const reason = report.reason && service.redactor.text(report.reason).slice(0, REASON_CHARS_MAX);
    if (reason) service.log.warn({ job, run, target, outcome: report.outcome, reason }, 'Not delivered.');
    await mesh.insist('report-parcel', { ...report, job, run, target, reason });
    this.#hinted.add(job);
  }

  async #sendOnce(parcel: Parcel, signal: AbortSignal): Promise<Report> {
    const { journal } = this.#worker;
    if (journal.memory.delivered.has(parcel.id)) return { outcome: 'delivered' };
    const report = await send(this.#worker, parcel, signal);
    if (report.outcome === 'delivered') journal.note({ kind: 'delivered', keys: [parcel.id] });
    return report;
  }
}
