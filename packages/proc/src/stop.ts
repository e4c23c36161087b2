import { descendantsOf, isAlive, type ProcessId } from './process-table.ts';
import { pollUntil } from './wait.ts';

/** How long a process may take to vanish after SIGKILL. Longer means that it is stuck in the kernel. */
export const KILL_WAIT_MS = 10_000;

export type StopOutcome = 'exited' | 'killed' | 'survived';

/** Signals that very process. Returns false when it is gone or not this user's. */
export function signalProcess(id: ProcessId, signal: NodeJS.Signals | 0): boolean {
  try {
    return isAlive(id) && process.kill(id.pid, signal);
  } catch {
    return false;
  }
}

export function signalGroup(leaderPid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leaderPid, signal);
  } catch {
    // The group has ended already.
  }
}

export async function waitForExit(id: ProcessId, timeoutMs: number): Promise<boolean> {
  return (await pollUntil(() => !isAlive(id), timeoutMs, 10)) ?? false;
}

/** Kills a process and those below it. This process is spared: it may have been started by its patient. */
export async function killTree(id: ProcessId): Promise<boolean> {
  if (!isAlive(id)) return true;
  for (const member of [id, ...descendantsOf(id, process.pid)]) signalProcess(member, 'SIGKILL');
  return waitForExit(id, KILL_WAIT_MS);
}

/** Asks a process to end, and kills its tree when the grace has run out. */
export async function stopProcess(id: ProcessId, graceMs: number): Promise<StopOutcome> {
  signalProcess(id, 'SIGTERM');
  // A frozen process acts on SIGTERM only once it runs again.
  signalProcess(id, 'SIGCONT');
  if (await waitForExit(id, graceMs)) return 'exited';
  return (await killTree(id)) ? 'killed' : 'survived';
}
