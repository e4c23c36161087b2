import { MeshError } from '@agent-cpr/protocol';
import { Turns } from '@agent-cpr/runtime';
import { Cursor, scan } from '../store/cursor.ts';
import { ONLY, type Mirror } from '../store/mirror.ts';
import { decode, encode, UNREADABLE_NEXT_STEP } from '../store/records.ts';
import { StoreUnavailable, type Message, type Streams } from '../store/streams.ts';
import { Cards } from './index-cards.ts';
import { letterSchema, needsAttention, type Letter } from './rules.ts';

const WRITE_TRIES = 5;
const MARK_EVERY_RECORDS = 200;
const LAG_RECORDS_MAX = 2000;
const RECENT_KEPT = 20_000;

interface Stored {
  letter: Letter;
  seq: number;
}

const subjectOf = (id: string): string => `store.mail.${id}`;

/**
 * The stored tasks, as one leader sees them. Those that need attention are in memory. Each change moves a task to the
 * stream's end, so a new leader finds them by reading from a mark, and never reads the history to start.
 */
export class Letters {
  readonly #streams: Streams;
  readonly #mirror: Mirror;
  readonly #onChange: (letter: Letter) => void;
  readonly #open = new Map<string, Stored>();
  readonly #byReceiver = new Map<string, Map<string, Letter>>();
  /** Of tasks that have left `#open`, so that a slow read cannot bring one back. */
  readonly #recentSeqs = new Map<string, number>();
  readonly #turns = new Turns();
  #cursor: Cursor;
  #created = '';
  #cards: { cards: Cards; loaded: Promise<void> } | undefined;

  constructor(streams: Streams, mirror: Mirror, onChange: (letter: Letter) => void) {
    this.#streams = streams;
    this.#mirror = mirror;
    this.#onChange = onChange;
    this.#cursor = new Cursor(streams, 'mail', 0);
  }

  async load(): Promise<this> {
    const { firstSeq, lastSeq, created } = await this.#streams.extent('mail');
    const mark = this.#mirror.get('mail');
    // In a power cut each stream loses writes of its own, so tasks before the mark may be open again.
    const markSeq = mark?.created === created && (mark.asOf ?? mark.seq - 1) <= lastSeq ? mark.seq : 0;
    await scan(this.#streams, 'mail', { firstSeq: Math.max(firstSeq, markSeq), lastSeq }, (one) => this.#take(one));
    [this.#cursor, this.#created] = [new Cursor(this.#streams, 'mail', lastSeq), created];
    return this;
  }

  get open(): Letter[] {
    return [...this.#open.values()].map(({ letter }) => letter);
  }

  openFor(receiver: string): Letter[] {
    return [...(this.#byReceiver.get(receiver)?.values() ?? [])];
  }

  async get(id: string): Promise<Letter | undefined> {
    return (this.#open.get(id) ?? (await this.#fetch(id)))?.letter;
  }

  /** Stores a new task. Where there is one with its id, that one is returned instead. */
  add(letter: Letter): Promise<Letter> {
    return this.#turns.run(letter.task, async () => {
      const known = this.#open.get(letter.task)?.letter;
      if (known) return known;
      if (await this.#put(letter, 0)) return letter;
      const stored = await this.#fetch(letter.task);
      if (!stored) throw new StoreUnavailable('a task came and went');
      return stored.letter;
    });
  }

  /** Applies `rule` by compare-and-set. Undefined when there is no such task. */
  update(id: string, rule: (letter: Letter) => Letter): Promise<Letter | undefined> {
    return this.#turns.run(id, async () => {
      const remembered = this.#open.get(id);
      let stored = remembered ?? (await this.#fetch(id));
      for (let tries = 0; stored && tries < WRITE_TRIES; tries += 1) {
        const next = rule(stored.letter);
        // No write guards a decision to change nothing, and a deposed leader's memory is out of date.
        if (next === stored.letter ? stored !== remembered : await this.#put(next, stored.seq)) return next;
        // One that the store has lost is written again.
        stored = (await this.#fetch(id)) ?? { ...stored, seq: 0 };
      }
      if (stored) throw new StoreUnavailable(`others keep changing task ${id}`);
      return undefined;
    });
  }

  /** Reads the whole history, the first time. */
  async cards(): Promise<Cards> {
    const load = async (cards: Cards): Promise<void> =>
      scan(this.#streams, 'mail', await this.#streams.extent('mail'), ({ data, seq }) => {
        const { value } = decode(letterSchema, data);
        if (value) cards.take(value, seq);
      }).catch((error: unknown) => {
        this.#cards = undefined;
        throw error;
      });
    const fresh = new Cards();
    const { cards, loaded } = (this.#cards ??= { cards: fresh, loaded: load(fresh) });
    await loaded;
    return cards;
  }

  /** Takes in what a deposed leader or a restore has written, and moves the mark. */
  async keepUp(): Promise<void> {
    await this.#cursor.readOn((message) => this.#take(message));
    // Left behind, an open task would hold the mark back, and be the first to go from a full stream.
    const oldestSeq = this.#cursor.seq - LAG_RECORDS_MAX - 2 * this.#open.size;
    for (const [id, { seq }] of [...this.#open]) if (seq < oldestSeq) await this.update(id, (same) => ({ ...same }));
    const seq = [...this.#open.values()].reduce((least, one) => Math.min(least, one.seq), this.#cursor.seq + 1);
    const mark = this.#mirror.get('mail');
    const markSeq = mark?.created === this.#created ? mark.seq : 0;
    if (seq >= markSeq && seq < markSeq + MARK_EVERY_RECORDS) return;
    await this.#mirror.put('mail', ONLY, { created: this.#created, seq, asOf: this.#cursor.highestSeen });
    this.#cards?.cards.forgetBefore((await this.#streams.extent('mail')).firstSeq);
  }

  async #put(letter: Letter, expectedSeq: number): Promise<boolean> {
    const seq = await this.#streams.put(subjectOf(letter.task), encode(letter), expectedSeq);
    if (seq === undefined) return false;
    this.#cursor.wrote(seq);
    this.#keep({ letter, seq });
    return true;
  }

  async #fetch(id: string): Promise<Stored | undefined> {
    const message = await this.#streams.get('mail', subjectOf(id));
    if (!message) return undefined;
    const { value: letter, problem } = decode(letterSchema, message.data);
    if (!letter)
      throw new MeshError('failed', `The stored task ${id} ${problem}.`, {
        nextStep: UNREADABLE_NEXT_STEP,
      });
    if (needsAttention(letter) || this.#open.has(id)) this.#keep({ letter, seq: message.seq });
    return { letter, seq: message.seq };
  }

  #take({ data, seq }: Message): void {
    const { value: letter } = decode(letterSchema, data);
    if (letter) this.#keep({ letter, seq });
  }

  #keep({ letter, seq }: Stored): void {
    const { task, to } = letter;
    if (seq <= (this.#open.get(task)?.seq ?? this.#recentSeqs.get(task) ?? 0)) return;
    const queue = this.#byReceiver.get(to) ?? new Map<string, Letter>();
    if (needsAttention(letter)) {
      this.#open.set(task, { letter, seq });
      this.#byReceiver.set(to, queue.set(task, letter));
    } else {
      this.#open.delete(task);
      queue.delete(task);
      this.#recentSeqs.set(task, seq);
      if (this.#recentSeqs.size > RECENT_KEPT) this.#recentSeqs.delete(this.#recentSeqs.keys().next().value ?? '');
    }
    this.#cards?.cards.take(letter, seq);
    this.#onChange(letter);
  }
}
