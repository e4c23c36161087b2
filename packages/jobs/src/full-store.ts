import { meshFiles, type Config } from '@agent-cpr/config';
import { isDiskFull } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';

// On a full disk nats-server 2.9 may deadlock, and then no orchestrator can say why. A caller on its host still can.

export const isStoreDiskFull = (config: Config): Promise<boolean> => isDiskFull(meshFiles(config).storeFolder);

/** Throws the error of a call that the store or the orchestrator did not answer, with this cause where it holds. */
export async function rethrowNamingFullStore(error: unknown, config: Config): Promise<never> {
  const isUnanswered = error instanceof MeshError && ['timeout', 'busy', 'no_daemon'].includes(error.code);
  if (!isUnanswered || !(await isStoreDiskFull(config))) throw error;
  throw new MeshError(error.code, `${error.message} The NATS server on this host has a full disk.`, {
    nextStep: `Make room for ${meshFiles(config).storeFolder}.`,
    cause: error,
  });
}
