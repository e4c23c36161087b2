import { isAlive, type ProcessId } from './process-table.ts';
import { KILL_WAIT_MS, signalGroup, signalProcess } from './stop.ts';
import { membersOf, type Tree } from './tree-members.ts';
import { runAsUser } from './tree-user.ts';
import { pollUntil } from './wait.ts';

const GRACE_MS = 2000;
const KILL_ROUND_MS = 250;

async function signalAll(tree: Tree, members: ProcessId[], signal: NodeJS.Signals): Promise<void> {
  const refused = members.filter((member) => !signalProcess(member, signal) && isAlive(member));
  if (tree.shell && refused.length > 0)
    await runAsUser(tree.shell, `kill -s ${signal.slice('SIG'.length)} ${refused.map(({ pid }) => pid).join(' ')}`);
}

/** Asks every process to end, then kills until none is found. True when nothing remains. */
export async function endTree(tree: Tree, main?: { pid: number; signal: NodeJS.Signals }): Promise<boolean> {
  const look = async (): Promise<boolean> => (tree.known = await membersOf(tree)).length > 0;
  const gone = (waitMs: number): Promise<unknown> => pollUntil(() => !tree.known.some(isAlive), waitMs, 10);
  try {
    if (!(await look())) return true;
    const [mains, others] = [true, false].map((is) => tree.known.filter(({ pid }) => (pid === main?.pid) === is));
    await signalAll(tree, mains ?? [], main?.signal ?? 'SIGTERM');
    await signalAll(tree, others ?? [], 'SIGTERM');
    // A frozen process acts on a signal only once it runs again.
    await signalAll(tree, tree.known, 'SIGCONT');
    await gone(GRACE_MS);
    const deadline = performance.now() + KILL_WAIT_MS;
    while (await look()) {
      if (performance.now() > deadline) return false;
      await signalAll(tree, tree.known, 'SIGKILL');
      await gone(KILL_ROUND_MS);
    }
    return true;
  } catch {
    // The other user's processes could not be listed, so end what can be reached without that.
    if (tree.root) signalGroup(tree.root.pid, 'SIGKILL');
    return false;
  }
}
