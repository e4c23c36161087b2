import { JOB_LIMITS } from '@agent-cpr/calls';
import { eventSchema, type MeshEvent } from '@agent-cpr/protocol';
import * as z from 'zod';
import { storedRunSchema, type Run } from '../rules/state.ts';
import { scan } from './cursor.ts';
import { decode, encode } from './records.ts';
import { StoreUnavailable, type Streams } from './streams.ts';

const WRITE_TRIES = 5;
const outputSchema = z.object({ number: z.number(), text: z.string() });

// A job's runs are numbered, and go round a ring of keys: the oldest is overwritten, and the newest are found without a scan.
const runSubject = (job: string, number: number): string => `store.run.${job}.${number % JOB_LIMITS.runsKept}`;
const outputSubject = (job: string, number: number): string => `store.output.${job}.${number % JOB_LIMITS.outputsKept}`;

/** Runs that have ended, their output, and the mesh's events. */
export class History {
  readonly #streams: Streams;

  constructor(streams: Streams) {
    this.#streams = streams;
  }

  /** Never replaces a later run, or a later version of this one, so a deposed leader's write is harmless. */
  async saveRun(job: string, run: Run): Promise<void> {
    const subject = runSubject(job, run.number);
    if (run.number < JOB_LIMITS.runsKept && (await this.#streams.put(subject, encode(run), 0))) return;
    for (let tries = 0; tries < WRITE_TRIES; tries += 1) {
      const message = await this.#streams.get('run', subject);
      const old = message && decode(storedRunSchema, message.data).value;
      if (old && (old.number > run.number || (old.number === run.number && old.version >= run.version))) return;
      if (await this.#streams.put(subject, encode(run), message?.seq ?? 0)) return;
    }
    throw new StoreUnavailable('others keep writing the same run');
  }

  async run(job: string, number: number): Promise<Run | undefined> {
    const message = await this.#streams.get('run', runSubject(job, number));
    const run = message && decode(storedRunSchema, message.data).value;
    return run?.number === number ? run : undefined;
  }

  async saveOutput(job: string, number: number, text: string): Promise<void> {
    await this.#streams.put(outputSubject(job, number), encode({ number, text }));
  }

  async output(job: string, number: number): Promise<string | undefined> {
    const message = await this.#streams.get('output', outputSubject(job, number));
    const output = message && decode(outputSchema, message.data).value;
    return output?.number === number ? output.text : undefined;
  }

  async saveEvent(event: MeshEvent): Promise<void> {
    await this.#streams.put(`store.event.${event.source}`, encode(event));
  }

  /** The newest before a sequence number, the oldest first. `isFirst`: there are none before these. */
  async eventsBefore(
    before: number | undefined,
    limit: number,
  ): Promise<{ found: { seq: number; event: MeshEvent }[]; isFirst: boolean }> {
    const extent = await this.#streams.extent('event');
    const lastSeq = Math.min(extent.lastSeq, (before ?? Infinity) - 1);
    const firstSeq = Math.max(extent.firstSeq, lastSeq - limit + 1, 1);
    const found: { seq: number; event: MeshEvent }[] = [];
    await scan(this.#streams, 'event', { firstSeq, lastSeq }, ({ seq, data }) => {
      const { value: event } = decode(eventSchema, data);
      if (event) found.push({ seq, event });
    });
    // A write that timed out and was tried again may be there twice.
    const once = new Map(
      found.sort((a, b) => a.seq - b.seq).map((one) => [`${one.event.source} ${one.event.id}`, one]),
    );
    return { found: [...once.values()], isFirst: firstSeq <= Math.max(extent.firstSeq, 1) };
  }
}
