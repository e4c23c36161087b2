import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { JOB_LIMITS, type Parcel } from '@agent-cpr/calls';
import { statIfPresent, writeAtomically } from '@agent-cpr/files';

/** Writes output/JOB/RUN.txt, and removes the oldest files there. A run's id sorts by its slot. */
export async function saveLocally(
  stateDir: string,
  { job, run, text }: Parcel,
  jobsKept: number = JOB_LIMITS.jobs,
): Promise<void> {
  const safe = (name: string): string => name.replace(/[^\w.-]|^\./g, '-');
  const folder = join(stateDir, 'output', safe(job));
  const file = `${safe(run)}.txt`;
  await writeAtomically(join(folder, file), text);
  const others = (await readdir(folder)).filter((name) => name.endsWith('.txt') && name !== file).sort();
  for (const name of others.slice(0, 1 - JOB_LIMITS.outputsKept)) await rm(join(folder, name), { force: true });
  if (others.length === 0) await dropOldestJobs(join(stateDir, 'output'), jobsKept);
}

/** A removed job leaves its output, and agents make jobs with new names all the time. */
async function dropOldestJobs(parent: string, kept: number): Promise<void> {
  const folders = (await readdir(parent, { withFileTypes: true })).filter((entry) => entry.isDirectory());
  if (folders.length <= kept) return;
  const dated: { path: string; atMs: number }[] = [];
  for (const path of folders.map(({ name }) => join(parent, name)))
    dated.push({ path, atMs: (await statIfPresent(path))?.mtimeMs ?? 0 });
  for (const { path } of dated.sort((one, other) => other.atMs - one.atMs).slice(kept))
    await rm(path, { recursive: true, force: true });
}
