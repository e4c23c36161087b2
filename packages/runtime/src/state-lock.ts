import { makePrivateFolder } from '@agent-cpr/files';
import { tryLock, type Lock } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';

/** Makes a service's state folder, and locks it. Throws `busy` when another has it. */
export async function lockStateFolder(kind: 'worker' | 'bridge', folder: string): Promise<Lock> {
  await makePrivateFolder(folder);
  const lock = await tryLock(folder);
  if (lock) return lock;
  throw new MeshError('busy', `A ${kind} is already running with its state in ${folder}.`, {
    nextStep: 'Stop that one, or give this one a CPR_HOME of its own.',
  });
}
