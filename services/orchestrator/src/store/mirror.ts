import { ackSchema, haltSchema, jobSchema, jobsSchema, sourceResultSchema, workerBeatSchema } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';
import { jobStateSchema } from '../rules/state.ts';
import { Cursor, scan } from './cursor.ts';
import { decode, encode, type Decoded } from './records.ts';
import { StoreUnavailable, type Message, type Streams } from './streams.ts';

const PREFIX = 'store.state.';

const storedJobSchema = z.object({
  spec: jobSchema,
  owner: z.string(),
  updatedMs: z.number(),
  updatedBy: z.string(),
  /** What intervals count from. */
  anchorMs: z.number(),
  /** No slot up to this time is due: it was added, rescheduled or resumed then. */
  activeFromMs: z.number(),
});
export type StoredJob = z.infer<typeof storedJobSchema>;

/** Every kind of record in the state stream. A key is `KIND.NAME`. */
const KINDS = {
  /** Names the segments that hold the jobs. Changing it is what applies a change. */
  catalog: z.object({ segments: z.array(z.string()) }),
  segment: z.object({ jobs: z.record(z.string(), storedJobSchema) }),
  staged: z.object({ sender: z.string(), jobs: jobsSchema }),
  job: jobStateSchema,
  halt: z.object({ halt: haltSchema.nullable() }),
  lease: z.object({
    holder: z.object({ host: z.string(), bootId: z.string(), pid: z.number(), startTicks: z.number() }).nullable(),
    leaseMs: z.number(),
    renewedMs: z.number(),
  }),
  worker: workerBeatSchema.pick({ agents: true, targets: true }).extend({ seenMs: z.number() }),
  /** The worker that keeps an a2a project. Null once it is given up: other orchestrators see a write, but no removal. */
  bus: z.object({ worker: z.string().nullable() }),
  /** An agent that takes messages. Without `seenMs`, its bridge has never run. */
  bridge: z.object({ seenMs: z.number().optional() }),
  /** No task before this place in the mail stream needs attention. */
  mail: z.object({ created: z.string(), seq: z.number() }),
  /** `kept` is null for one that was forgotten. */
  facts: z.object({ kept: z.object({ host: z.string(), received_at: z.string(), facts: z.unknown() }).nullable() }),
  source: z.object({ owner: z.string().optional(), kept: sourceResultSchema.nullable() }),
  ack: ackSchema,
  restore: z.object({ id: z.string(), catalog: z.string().optional(), isDone: z.boolean() }),
};

export type Kind = keyof typeof KINDS;
export type RecordOf<K extends Kind> = z.infer<(typeof KINDS)[K]>;
export type Entry<K extends Kind> = Decoded<RecordOf<K>> & { seq: number };

/** The name of the one record of a kind that has only one. */
export const ONLY = 'current';

export const stateSubject = (kind: Kind, name: string): string => `${PREFIX}${kind}.${name}`;

/** A copy in memory of the state stream, kept current by reading on from the last sequence number seen. */
export class Mirror {
  /** Called for each record that someone else wrote, and each of our own. */
  onChange: (kind: Kind, name: string, isOwn: boolean) => void = () => undefined;
  replicas = 1;
  readonly #streams: Streams;
  readonly #entries = new Map<Kind, Map<string, Entry<Kind>>>();
  #cursor: Cursor;
  #created: string | undefined;
  #reading: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;

  constructor(streams: Streams) {
    this.#streams = streams;
    this.#cursor = new Cursor(streams, 'state', 0);
  }

  all<K extends Kind>(kind: K): Map<string, Entry<K>> {
    if (!this.#entries.has(kind)) this.#entries.set(kind, new Map());
    return this.#entries.get(kind) as Map<string, Entry<K>>;
  }

  get<K extends Kind>(kind: K, name: string = ONLY): RecordOf<K> | undefined {
    return this.all(kind).get(name)?.value;
  }

  seqOf(kind: Kind, name: string = ONLY): number {
    return this.all(kind).get(name)?.seq ?? 0;
  }

  /** Throws for a record that exists and cannot be read: acting as if it were absent could repeat a slot or drop jobs. */
  requireReadable(kind: Kind, name: string = ONLY): void {
    const problem = this.all(kind).get(name)?.problem;
    if (problem)
      throw new MeshError('failed', `The stored record ${kind}.${name} ${problem}.`, {
        nextStep: 'Upgrade this orchestrator, or restore a backup.',
      });
  }

  problems(): string[] {
    return [...this.#entries].flatMap(([kind, entries]) =>
      [...entries].flatMap(([name, { problem }]) => (problem ? `${kind}.${name} ${problem}` : [])),
    );
  }

  /** Reads everything anew if the stream is not the one that was copied, or has gone back. Returns whether it did. */
  async verify(): Promise<boolean> {
    const cursor = this.#cursor.highestSeen;
    const { firstSeq, lastSeq, created, replicas } = await this.#streams.extent('state');
    this.replicas = replicas;
    if (created === this.#created && lastSeq >= cursor) return false;
    await (this.#reading = this.#reading.catch(() => undefined).then(() => this.#load(firstSeq, lastSeq)));
    this.#created = created;
    return true;
  }

  /** Resolves once the copy holds all that was written before this call. Callers share reads. */
  sync(): Promise<void> {
    if (this.#created === undefined)
      return Promise.reject(new StoreUnavailable('this orchestrator has not read it yet'));
    return (this.#queued ??= this.#reading =
      this.#reading
        .catch(() => undefined)
        .then(() => {
          this.#queued = undefined;
          return this.#readOn();
        }));
  }

  /** Writes a record if it is still as this copy has it. When it is not, the copy is corrected and false is returned. */
  async put<K extends Kind>(
    kind: K,
    name: string,
    value: RecordOf<K>,
    expectedSeq: number = this.seqOf(kind, name),
  ): Promise<boolean> {
    const subject = stateSubject(kind, name);
    const seq = await this.#streams.put(subject, encode(value), expectedSeq);
    if (seq !== undefined) {
      this.#cursor.wrote(seq);
      this.#keep(kind, name, { value, seq }, true);
      return true;
    }
    const current = await this.#streams.get('state', subject);
    // The stream has the last word, even if it has lost what we saw.
    if (this.seqOf(kind, name) === expectedSeq) this.all(kind).delete(name);
    if (current) this.#take(current);
    return false;
  }

  async remove(kind: Kind, name: string): Promise<void> {
    const seq = this.seqOf(kind, name);
    await this.#streams.remove('state', stateSubject(kind, name), seq);
    if (this.seqOf(kind, name) === seq) this.all(kind).delete(name);
  }

  async #load(firstSeq: number, lastSeq: number): Promise<void> {
    const messages: Message[] = [];
    await scan(this.#streams, 'state', { firstSeq, lastSeq }, (message) => messages.push(message));
    this.#entries.clear();
    this.#cursor = new Cursor(this.#streams, 'state', lastSeq);
    for (const message of messages.sort((a, b) => a.seq - b.seq)) this.#take(message);
    await this.#readOn();
  }

  #readOn(): Promise<void> {
    return this.#cursor.readOn((message) => this.#take(message));
  }

  #take({ subject, seq, data }: Message): void {
    const [kind = '', name = ''] = subject.slice(PREFIX.length).split('.');
    // A kind that this release does not know belongs to a newer one.
    if (!Object.hasOwn(KINDS, kind) || seq <= this.seqOf(kind as Kind, name)) return;
    this.#keep(kind as Kind, name, { ...decode<RecordOf<Kind>>(KINDS[kind as Kind], data), seq }, false);
  }

  #keep(kind: Kind, name: string, entry: Entry<Kind>, isOwn: boolean): void {
    if (entry.seq <= this.seqOf(kind, name)) return;
    this.all(kind).set(name, entry);
    this.onChange(kind, name, isOwn);
  }
}
