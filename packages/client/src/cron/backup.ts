import { chmod } from 'node:fs/promises';
import { statIfPresent, writeAtomically } from '@agent-cpr/files';
import { MeshError, systemCodeOf } from '@agent-cpr/protocol';
import type { Caller } from '../caller.ts';
import { backupLines, backupRecords, type StoredRecord } from './backup-format.ts';
import { inParts } from './parts.ts';
import type { BackupSummary, CronOptions } from './types.ts';

const blankSummary = (file: string): BackupSummary => ({
  file,
  created_at: new Date().toISOString(),
  records: 0,
  sha256: '',
});

export async function backUp(
  caller: Caller,
  file: string,
  options: CronOptions & { force?: boolean } = {},
): Promise<BackupSummary> {
  const old = await statIfPresent(file);
  requireRegular(file, old);
  if (old && !options.force)
    throw new MeshError('failed', `${file} exists already. Nothing was written.`, {
      nextStep: 'Name another file, or replace it with --force.',
    });
  async function* records(): AsyncGenerator<StoredRecord> {
    for await (const page of caller.pages('backup', options)) yield* page.records;
  }
  const summary = blankSummary(file);
  try {
    // A file that is replaced keeps its mode.
    if (old) await chmod(file, 0o600);
    await writeAtomically(file, backupLines(records(), summary));
  } catch (error) {
    if (error instanceof MeshError) throw error;
    throw new MeshError('failed', `Cannot write ${file} (${systemCodeOf(error) ?? 'unknown error'}).`, {
      nextStep: 'Check that its folder can be written to and has room.',
      cause: error,
    });
  }
  return summary;
}

export async function restore(caller: Caller, file: string, options?: CronOptions): Promise<BackupSummary> {
  requireRegular(file, await statIfPresent(file));
  const summary = blankSummary(file);
  const checking = backupRecords(summary);
  while (!(await checking.next()).done);
  // The second reading checks the file again, before the last page makes any of it count.
  for await (const { part, isLast } of inParts(backupRecords(blankSummary(file))))
    await caller.call('restore', { id: summary.sha256, records: part, last: isLast }, options);
  return summary;
}

function requireRegular(file: string, found: { isFile(): boolean } | undefined): void {
  if (found && !found.isFile())
    throw new MeshError('usage', `${file} is not a regular file.`, {
      nextStep: 'Name a file, not a folder, pipe or device.',
    });
}
