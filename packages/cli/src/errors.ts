import { EXIT, exitStatusOf, MeshError, messageOf, systemCodeOf } from '@agent-cpr/protocol';

const CHECK_OWNER = 'Check the owner and mode of that path. What was made under sudo belongs to root.';
const SYSTEM_ADVICE: Record<string, string> = {
  EACCES: CHECK_OWNER,
  EPERM: CHECK_OWNER,
  EROFS: 'Set CPR_HOME to a folder that can be written.',
  ENOSPC: 'Free some space on that disk, and try again.',
};

export function asMeshError(thrown: unknown): MeshError {
  if (thrown instanceof MeshError) return thrown;
  return new MeshError('failed', messageOf(thrown), {
    nextStep: SYSTEM_ADVICE[systemCodeOf(thrown) ?? ''],
    cause: thrown,
  });
}

/** Whether it says that a server, a daemon or a host could not be reached. */
export function isUnreachable(thrown: unknown): thrown is MeshError {
  return thrown instanceof MeshError && exitStatusOf(thrown.code) === EXIT.unreachable;
}
