import { checkLogin } from '@agent-cpr/bus';
import type { Config } from '@agent-cpr/config';
import { MeshError, messageOf } from '@agent-cpr/protocol';

export const RELOADED = 'Reloaded the config.';

export function notReloaded(error: unknown): string {
  return `The config was not reloaded, and the old one stays in force. ${messageOf(error)}`;
}

/** Throws unless a running service can go from the one config to the other. `restartStep` says how to restart it. */
export async function checkReload(old: Config, next: Config, restartStep?: string): Promise<void> {
  // An editor or a deploy may have the file away for a moment, and no file would mean no allow list.
  if (old.hasFile && !next.hasFile)
    throw new MeshError('config', `${old.paths.configFile} is gone.`, { nextStep: 'Put it back, and reload.' });
  if (old.name !== next.name)
    throw new MeshError('config', 'It changes the name, which takes a restart.', { nextStep: restartStep });
  await checkLogin(next.nats);
}
