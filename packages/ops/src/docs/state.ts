import { join } from 'node:path';
import { makePrivateFolder, type RecordFile } from '@agent-cpr/files';
import { tryLock } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { OpsContext } from '../core/types.ts';

/** Two runs at once would do the same work twice. */
export async function alone<Value>({ stateFolder, isDryRun }: OpsContext, work: () => Promise<Value>): Promise<Value> {
  if (isDryRun) return work();
  const folder = join(stateFolder, 'writing');
  await makePrivateFolder(folder);
  const lock = await tryLock(folder);
  if (!lock) throw new MeshError('busy', 'Another run of this agent is at work.', { nextStep: 'Wait for it to end.' });
  return work().finally(() => lock.release());
}

/** To go on without a record would repeat work, so one that cannot be read or saved ends the run. */
export async function mustRead<Value extends object>(record: RecordFile<Value>): Promise<Value | undefined> {
  const value = await record.read();
  if (record.problem === undefined) return value;
  throw new MeshError('failed', record.problem.replace(', and is ignored', ''), {
    nextStep: 'Upgrade agent-cpr if the file is newer, and otherwise move it away.',
  });
}

export async function mustWrite<Value extends object>(record: RecordFile<Value>, value: Value): Promise<void> {
  if (await record.write(value)) return;
  throw new MeshError('failed', record.problem ?? `Cannot write ${record.path}.`, {
    nextStep: "Check the disk's free space and the folder's owner.",
  });
}
