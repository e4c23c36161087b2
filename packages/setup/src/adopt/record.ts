import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { adoptionFile, type Paths } from '@agent-cpr/config';
import { makePrivateFolder, RecordFile } from '@agent-cpr/files';
import { tryLock } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';

const RECORD_BYTES_MAX = 32 * 1024 * 1024;

const entrySchema = z.object({
  kind: z.string(),
  subject: z.string(),
  state: z.enum(['moving', 'moved', 'undoing']),
  /** As the plan showed them. */
  actions: z.array(z.string()),
  detail: z.unknown(),
});
export type Entry = z.infer<typeof entrySchema>;

/** Every move that was begun and is not yet undone, the oldest first. Each is on the disk before it begins. */
export class AdoptionRecord {
  readonly entries: Entry[];
  readonly #file: RecordFile<{ moves: Entry[] }>;

  private constructor(file: RecordFile<{ moves: Entry[] }>, entries: Entry[]) {
    this.#file = file;
    this.entries = entries;
  }

  static async open({ stateDir }: Paths): Promise<AdoptionRecord> {
    const schema = z.object({ moves: z.array(entrySchema) });
    const file = new RecordFile(adoptionFile(stateDir), schema, RECORD_BYTES_MAX);
    const stored = await file.read();
    if (file.problem)
      throw new MeshError('failed', `What was moved in is not known: ${file.problem}`, {
        nextStep:
          'Use the version that wrote it, or restore it from a backup. docs/adopt.md says how to undo the move by hand.',
      });
    return new AdoptionRecord(file, stored?.moves ?? []);
  }

  async save(): Promise<void> {
    if (await this.#file.write(this.entries.length > 0 ? { moves: this.entries } : undefined)) return;
    throw new MeshError('failed', this.#file.problem ?? `Cannot write ${this.#file.path}.`, {
      nextStep: 'Make room on that disk, and try again.',
    });
  }
}

export async function withAdoptionLock<Result>({ stateDir }: Paths, work: () => Promise<Result>): Promise<Result> {
  const file = join(stateDir, 'adoption.lock');
  await makePrivateFolder(stateDir);
  await appendFile(file, '');
  const lock = await tryLock(file);
  if (!lock) throw new MeshError('busy', 'Another `cpr adopt` is under way.', { nextStep: 'Wait for it.' });
  return work().finally(() => lock.release());
}
