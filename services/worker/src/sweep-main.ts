import { readFile } from 'node:fs/promises';
import { sweepMarked } from '@agent-cpr/proc';
import { applyEntry, emptyMemory, readEntries } from './memory.ts';
import { sweepSession } from './team/markers.ts';

/** What a guard becomes once its service has died. With a journal, CPR_SWEEP names a worker's life, and otherwise a mark. */
export async function main(): Promise<void> {
  // Only the guard of an earlier version's worker, which may outlive an upgrade, sets CPR_SWEEP_AS.
  const { CPR_SWEEP: watched, CPR_SWEEP_AS: runAs, CPR_SWEEP_JOURNAL: journal } = process.env;
  process.exitCode = watched && (await (journal ? sweepLife(journal, watched) : sweepSession(watched, runAs))) ? 0 : 1;
}

/** By now the journal may also hold the runs of the next worker, which are left alone. */
async function sweepLife(journal: string, life: string): Promise<boolean> {
  const memory = emptyMemory();
  for (const entry of readEntries(await readFile(journal, 'utf8')).entries) applyEntry(memory, entry);
  const sweeps = [...memory.open].flatMap(([token, { start }]) =>
    start?.life === life ? (start.isTeam ? sweepSession : sweepMarked)(token, start.runAs) : [],
  );
  return (await Promise.all(sweeps)).every(Boolean);
}
