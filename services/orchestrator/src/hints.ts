import { randomUUID } from 'node:crypto';
import { announce, type NatsConnection } from '@agent-cpr/bus';
import { jobSubjects } from '@agent-cpr/calls';
import { EVENT_MESSAGE_CHARS_MAX, subjects, type MeshEvent } from '@agent-cpr/protocol';
import { dueDeliveries } from './rules/deliveries.ts';
import { isRunning, type Definition, type JobState, type Run } from './rules/state.ts';
import { readyRun } from './rules/work.ts';
import { isoOf } from './time.ts';
import type { Workers } from './workers.ts';

const bodyOf = (job: string, run: Run): object => ({ job, run: run.id, slot: isoOf(run.slotMs) });

/** Everything that an orchestrator publishes. A lost hint costs time, since the leader repeats it; a forged one starts nothing. */
export class Hints {
  readonly #connection: NatsConnection;
  readonly #workers: Workers;
  readonly #source: string;

  constructor(connection: NatsConnection, workers: Workers, source: string) {
    this.#connection = connection;
    this.#workers = workers;
    this.#source = source;
  }

  publish(subject: string, body: object = {}): void {
    announce(this.#connection, subject, body);
  }

  tick(job: string, run: Run): void {
    this.publish(jobSubjects.tick(job), bodyOf(job, run));
  }

  /** Calls on the workers for whatever this job needs from them now. */
  send(name: string, job: Definition | undefined, state: JobState): void {
    const nowMs = Date.now();
    const ready = readyRun(state, nowMs);
    const worker = ready && job && this.#workers.pick(job.spec);
    if (worker) this.publish(jobSubjects.spawn(worker), bodyOf(name, ready));
    for (const run of state.runs)
      if (isRunning(run) && run.stop && run.worker) this.publish(jobSubjects.stop(run.worker));
    for (const courier of new Set(dueDeliveries(state.runs, nowMs).map(({ delivery }) => delivery.worker)))
      this.publish(jobSubjects.deliver(courier), { job: name });
  }

  event(details: Omit<MeshEvent, 'id' | 'at' | 'source'>): void {
    const event: MeshEvent = {
      id: randomUUID(),
      at: new Date().toISOString(),
      source: this.#source,
      ...details,
      message: details.message.slice(0, EVENT_MESSAGE_CHARS_MAX),
    };
    this.publish(subjects.event(event.source, event.kind), event);
  }
}
