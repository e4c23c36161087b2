import { MeshError } from '@agent-cpr/protocol';
import { Cursor, readWhole } from './cursor.ts';
import { KINDS, type Kind, type RecordOf } from './kinds.ts';
import { decode, encode, UNREADABLE_NEXT_STEP, type Decoded } from './records.ts';
import { hasGap, NO_REMOVALS, withRemoval, type Removals } from './removals.ts';
import { StoreUnavailable, type Message, type Streams } from './streams.ts';

const PREFIX = 'store.state.';
const REMOVE_TRIES = 5;

export type Entry<K extends Kind> = Decoded<RecordOf<K>> & { seq: number };

/** The name of the one record of a kind that has only one. */
export const ONLY = 'current';

export const stateSubject = (kind: Kind, name: string): string => `${PREFIX}${kind}.${name}`;

/** A copy in memory of the state stream, kept current by reading on from the last sequence number seen. */
export class Mirror {
  /** Called for each record that someone else wrote, and each of our own. */
  onChange: (kind: Kind, name: string, isOwn: boolean) => void = () => undefined;
  replicas = 1;
  /** More was removed at once than is listed, so this copy may hold records that are gone. `verify` mends that. */
  hasMissedRemovals = false;
  readonly #streams: Streams;
  readonly #entries = new Map<Kind, Map<string, Entry<Kind>>>();
  #cursor: Cursor;
  #removals = NO_REMOVALS;
  #created: string | undefined;
  #isDistrusted = false;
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
        nextStep: UNREADABLE_NEXT_STEP,
      });
  }

  problems(): string[] {
    return [...this.#entries].flatMap(([kind, entries]) =>
      [...entries].flatMap(([name, { problem }]) => (problem ? `${kind}.${name} ${problem}` : [])),
    );
  }

  /**
   * Has the next `sync` read everything anew. A server that was away may have lost writes, and once others have
   * written past them, its sequence numbers do not show that.
   */
  distrust(): void {
    this.#isDistrusted = true;
  }

  /** Reads everything anew if the stream is not the one that was copied, has gone back or has lost records unseen. Returns whether it did. */
  async verify(): Promise<boolean> {
    const cursor = this.#cursor.highestSeen;
    const { lastSeq, created, replicas } = await this.#streams.extent('state');
    this.replicas = replicas;
    if (created === this.#created && lastSeq >= cursor && !this.hasMissedRemovals) return false;
    await (this.#reading = this.#reading.catch(() => undefined).then(() => this.#load()));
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
          return this.#isDistrusted ? this.#load() : this.#cursor.readOn((message) => this.#take(message));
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

  /** Removes a record from the store and from every copy, unless it has been written since this copy saw it. */
  async remove(kind: Kind, name: string): Promise<void> {
    const seq = this.seqOf(kind, name);
    // The server takes a purge up to the first message for a purge of all.
    if (seq === 0) return;
    // Listed first: after a crash in between, a record that nobody sees is better than copies that differ.
    for (let tries = 1; ; tries += 1) {
      if (await this.put('removals', ONLY, withRemoval(this.get('removals') ?? NO_REMOVALS, { kind, name, seq })))
        break;
      if (tries === REMOVE_TRIES) throw new StoreUnavailable('others keep removing records');
    }
    await this.#streams.remove('state', stateSubject(kind, name), seq);
  }

  async #load(): Promise<void> {
    this.#isDistrusted = false;
    const { messages, cursor, created } = await readWhole(this.#streams, 'state').catch((error: unknown) => {
      this.#isDistrusted = true;
      throw error;
    });
    this.#entries.clear();
    this.#removals = NO_REMOVALS;
    [this.#cursor, this.#created] = [cursor, created];
    for (const message of messages) this.#take(message);
    this.hasMissedRemovals = false;
  }

  #take({ subject, seq, data }: Message): void {
    const [kind = '', name = ''] = subject.slice(PREFIX.length).split('.');
    // A kind that this release does not know belongs to a newer one.
    if (!Object.hasOwn(KINDS, kind) || seq <= this.seqOf(kind as Kind, name)) return;
    this.#keep(kind as Kind, name, { ...decode<RecordOf<Kind>>(KINDS[kind as Kind], data), seq }, false);
  }

  #keep(kind: Kind, name: string, entry: Entry<Kind>, isOwn: boolean): void {
    if (entry.seq <= this.seqOf(kind, name)) return;
    if (kind === 'removals' && entry.value) this.#drop(entry.value as Removals);
    this.all(kind).set(name, entry);
    this.onChange(kind, name, isOwn);
  }

  #drop(removals: Removals): void {
    this.hasMissedRemovals ||= hasGap(this.#removals, removals);
    this.#removals = removals;
    for (const { kind, name, seq } of removals.latest)
      if (Object.hasOwn(KINDS, kind) && this.seqOf(kind as Kind, name) <= seq) this.all(kind as Kind).delete(name);
  }
}
