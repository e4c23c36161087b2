import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { readText, writeAtomically } from '@agent-cpr/files';
import type { FileChange, Progress } from './detail.ts';
import { digestOf, withEdit, withoutChange, type Edit } from './edits.ts';

const FILE_BYTES_MAX = 1024 * 1024;

export const bytesAt = async (file: string): Promise<Uint8Array | undefined> =>
  (await readText(file, FILE_BYTES_MAX))?.bytes;

/** Writes the change down, keeps a copy, and then makes it. */
export async function applyEdit(edit: Edit, progress: Progress, stateDir: string): Promise<void> {
  const { file } = edit;
  const { changes } = progress.detail;
  const before = await bytesAt(file);
  const { bytes, added } = withEdit(before, edit);
  const copy = before ? join(stateDir, 'before-plugin-move', `${digestOf(before)}-${basename(file)}`) : null;
  await progress.noteChanges([...changes, { file, copy, digest: digestOf(bytes), added }]);
  if (before && copy) await writeAtomically(copy, before);
  await writeAtomically(file, bytes);
}

/** Takes back the latest change, and returns notes. */
export async function revertChange(change: FileChange, progress: Progress): Promise<string[]> {
  const { changes } = progress.detail;
  await progress.noteChanges(changes);
  const kept = await putBack(change);
  if (change.copy !== null) await rm(change.copy, { force: true });
  await progress.noteChanges(changes.slice(0, -1));
  return kept.map((key) => `${key} stays in ${change.file}, because it was changed after the move.`);
}

async function putBack(change: FileChange): Promise<string[]> {
  const { file, copy, digest } = change;
  const now = await bytesAt(file);
  if (!now) return [];
  const isUntouched = digestOf(now) === digest;
  if (isUntouched && copy === null) {
    await rm(file);
    return [];
  }
  const before = isUntouched && copy !== null ? await bytesAt(copy) : undefined;
  const { bytes, kept } = before ? { bytes: before, kept: [] } : withoutChange(now, change);
  if (Buffer.compare(bytes, now) !== 0) await writeAtomically(file, bytes);
  return kept;
}
