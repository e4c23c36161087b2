import { RecordFile } from '@agent-cpr/files';
import * as z from 'zod';
import { SEVERITIES, type Notice } from './notice.ts';

const QUEUED_PER_TARGET_MAX = 100;
const SETTLED_REMEMBERED = 500;
/** Under the 1 MiB that a record may have, with room for what later attempts add. */
const BYTES_MAX = 768 * 1024;

/** One notice on its way to one target. */
export interface Errand {
  notice: Notice;
  target: string;
  queuedAtMs: number;
  attempts: number;
  /** Each kind splits a text in its own way, so the count holds only for this one. */
  accepted?: { kind: string; parts: number };
  /** The end of a wait that the receiver asked for. */
  notBeforeMs?: number;
}

interface Stored {
  /** Each is stored once, however many targets wait for it. */
  notices: Notice[];
  errands: (Omit<Errand, 'notice'> & { id: string })[];
  settled: string[];
  failures: [target: string, reason: string][];
}

const keyOf = (id: string, target: string): string => `${target} ${id}`;

/** What is queued, what has ended and what failed last. Memory leads, and `save` makes the disk follow. */
export class Ledger {
  errands: Errand[] = [];
  failures = new Map<string, string>();
  #settled: string[] = [];
  readonly #file: RecordFile<Stored>;
  #saving: Promise<unknown> = Promise.resolve();

  constructor(path: string) {
    this.#file = new RecordFile(path, z.lazy(storedSchema));
  }

  /** Why the file could not be read, or written, the last time. */
  get problem(): string | undefined {
    return this.#file.problem;
  }

  async load(): Promise<void> {
    const stored = await this.#file.read();
    if (!stored) return;
    this.errands = stored.errands.flatMap(({ id, ...errand }) => {
      const notice = stored.notices.find((candidate) => candidate.id === id);
      return notice ? { ...errand, notice } : [];
    });
    this.#settled = stored.settled;
    this.failures = new Map(stored.failures);
  }

  async save(): Promise<void> {
    this.#saving = this.#saving.then(() => this.#file.write(this.#stored()));
    await this.#saving;
  }

  knows(id: string, target: string): boolean {
    return this.#settled.includes(keyOf(id, target)) || this.queueOf(target).some(({ notice }) => notice.id === id);
  }

  queueOf(target: string): Errand[] {
    return this.errands.filter((errand) => errand.target === target);
  }

  settle(errand: Errand): void {
    this.errands = this.errands.filter((other) => other !== errand);
    this.#settled = [...this.#settled, keyOf(errand.notice.id, errand.target)].slice(-SETTLED_REMEMBERED);
  }

  /** The oldest errand that must go to keep within the bounds. The head of a queue goes last: it may be in flight. */
  excess(target: string): Errand | undefined {
    const queue = this.queueOf(target);
    if (queue.length > QUEUED_PER_TARGET_MAX) return queue[1];
    if (Buffer.byteLength(JSON.stringify(this.#stored())) <= BYTES_MAX) return undefined;
    return this.errands.find((errand) => this.queueOf(errand.target)[0] !== errand) ?? this.errands[0];
  }

  #stored(): Stored {
    return {
      notices: [...new Map(this.errands.map(({ notice }) => [notice.id, notice])).values()],
      errands: this.errands.map(({ notice, ...errand }) => ({ id: notice.id, ...errand })),
      settled: this.#settled,
      failures: [...this.failures],
    };
  }
}

function storedSchema(): z.ZodType<Stored> {
  const [text, number] = [z.string(), z.number()];
  const fields = z.record(text, text);
  const accepted = z.object({ kind: text, parts: number }).optional();
  return z.object({
    notices: z.array(z.object({ id: text, title: text, text, severity: z.enum(SEVERITIES), at: text, fields })),
    errands: z.array(
      z.object({
        id: text,
        target: text,
        queuedAtMs: number,
        attempts: number,
        accepted,
        notBeforeMs: number.optional(),
      }),
    ),
    settled: z.array(text),
    failures: z.array(z.tuple([text, text])),
  });
}
