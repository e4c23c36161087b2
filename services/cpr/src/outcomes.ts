import { createHash } from 'node:crypto';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { RecordFile, statIfPresent } from '@agent-cpr/files';
import { LIMITS, MeshError, replyErrorOf } from '@agent-cpr/protocol';
import * as z from 'zod';
import { outcomeSchema, type Outcome } from './state.ts';

const PRUNE_EVERY_MS = 60_000;
const entrySchema = z.object({
  atMs: z.number(),
  command: z.string(),
  sessionId: z.string().optional(),
  outcome: outcomeSchema,
});
type Entry = z.infer<typeof entrySchema>;

/** Who asked for a change, and the id that makes their retry safe. */
export interface Ticket {
  command: string;
  sender: string;
  id?: string;
  sessionId?: string;
  /** The request's `source`. */
  label?: string;
}

export function outcomeOf(work: Promise<unknown>): Promise<Outcome> {
  return work.then(
    (result) => ({ ok: true, result }),
    (error: unknown) => ({ ok: false, error: replyErrorOf(error) }),
  );
}

export function resultOf(outcome: Outcome): unknown {
  if (outcome.ok) return outcome.result;
  throw MeshError.fromBody(outcome.error);
}

/** The outcomes of requests that carried an id, one file each, for a day. */
export class Outcomes {
  readonly #folder: string;
  /** Those that the disk would not take. */
  readonly #unsaved = new Map<string, RecordFile<Entry>>();
  #prunedAtMs = 0;

  constructor(stateFolder: string) {
    this.#folder = join(stateFolder, 'outcomes');
  }

  async recall(ticket: Ticket): Promise<Outcome | undefined> {
    const entry = await this.#fileFor(ticket)?.read();
    if (!entry || Date.now() - entry.atMs >= LIMITS.idKeptMs) return undefined;
    if (entry.command === ticket.command && entry.sessionId === ticket.sessionId) return entry.outcome;
    throw new MeshError(
      'bad_request',
      `That id was used for ${entry.command}${entry.sessionId ? ` ${entry.sessionId}` : ''}.`,
      {
        nextStep: 'Give each request an id of its own.',
      },
    );
  }

  /** Does the work, unless this id has had it done. A failure uses up no id. */
  async once(ticket: Ticket, work: () => Promise<unknown>): Promise<unknown> {
    const first = await this.recall(ticket);
    if (first) return resultOf(first);
    const result = await work();
    await this.remember(ticket, { ok: true, result });
    return result;
  }

  async remember(ticket: Ticket, outcome: Outcome): Promise<void> {
    const file = this.#fileFor(ticket);
    if (!file) return;
    const isSaved = await file.write({
      atMs: Date.now(),
      command: ticket.command,
      sessionId: ticket.sessionId,
      outcome,
    });
    if (!isSaved && this.#unsaved.size < LIMITS.idsKept) this.#unsaved.set(file.path, file);
    // A failure here only leaves old files for the next time.
    await this.#prune().catch(() => undefined);
  }

  #fileFor({ sender, id }: Ticket): RecordFile<Entry> | undefined {
    if (id === undefined) return undefined;
    const path = join(
      this.#folder,
      `${createHash('sha256').update(`${sender} ${id}`).digest('hex').slice(0, 40)}.json`,
    );
    return this.#unsaved.get(path) ?? new RecordFile(path, entrySchema);
  }

  async #prune(): Promise<void> {
    if (Math.abs(Date.now() - this.#prunedAtMs) < PRUNE_EVERY_MS) return;
    this.#prunedAtMs = Date.now();
    const files: { path: string; ageMs: number }[] = [];
    for (const name of await readdir(this.#folder)) {
      const path = join(this.#folder, name);
      files.push({ path, ageMs: Date.now() - ((await statIfPresent(path))?.mtimeMs ?? 0) });
    }
    files.sort((a, b) => a.ageMs - b.ageMs);
    for (const [rank, { path, ageMs }] of files.entries())
      if (rank >= LIMITS.idsKept || ageMs >= LIMITS.idKeptMs) await rm(path, { force: true });
  }
}
