import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { JOB_LIMITS, type Parcel } from '@agent-cpr/calls';
import { writeAtomically } from '@agent-cpr/files';

/** Writes output/JOB/RUN.txt, and removes the oldest files there. A run's id sorts by its slot. */
export async function saveLocally(stateDir: string, { job, run, text }: Parcel): Promise<void> {
  const safe = (name: string): string => name.replace(/[^\w.-]|^\./g, '-');
  const folder = join(stateDir, 'output', safe(job));
  const file = `${safe(run)}.txt`;
  await writeAtomically(join(folder, file), text);
  const others = (await readdir(folder)).filter((name) => name.endsWith('.txt') && name !== file).sort();
  for (const name of others.slice(0, 1 - JOB_LIMITS.outputsKept)) await rm(join(folder, name), { force: true });
}
