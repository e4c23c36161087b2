import { makePrivateFolder } from '@agent-cpr/files';
import { tryLock, type Lock } from '@agent-cpr/proc';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import type { Agent } from './agent.ts';

export function nameTaken(name: string, how: string): MeshError {
  return new MeshError('busy', `A daemon named ${name} is already running on this host, ${how}.`, {
    nextStep: 'Stop that one (systemctl --user stop agent-cpr, if it is the unit), or give this one another name.',
  });
}

/** Locks the agent's state folder for this daemon. Undefined when there can be no such folder. */
export async function claimName({ config, state }: Agent, log: Logger): Promise<Lock | undefined> {
  let lock: Lock | undefined;
  try {
    await makePrivateFolder(state.folder);
    lock = await tryLock(state.folder);
  } catch (error) {
    log.warn(`Running without saved state: ${messageOf(error)}`);
    return undefined;
  }
  if (!lock) throw nameTaken(config.name, `with its state in ${state.folder}`);
  return lock;
}
