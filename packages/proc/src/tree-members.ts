import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { allPids, isSameProcess, readProcess, type ProcessEntry, type ProcessId } from './process-table.ts';
import { shellQuote } from './shell.ts';
import { runAsUser, type UserShell } from './tree-user.ts';
import { sleep } from './wait.ts';

export const MARK_VARIABLE = 'CPR_MARK';

/** For this long the pids cannot have gone full circle, so a run's processes all lie after its first. */
const YOUNG_MS = 1000;
/** Past this many pids, listing /proc is cheaper than trying each. */
const PROBES_MAX = 200;
const LOOKS_MAX = 3;
const EXEC_WAIT_MS = 10;

export interface Tree {
  marker: string;
  /** For a tree that belongs to another user, whose environments only that user may read. */
  shell: UserShell | undefined;
  /** The first process, which leads a session. Absent for what a dead worker left. */
  root?: ProcessId & { startedMs: number };
  /** Found earlier. They stay members when their parent dies. */
  known: ProcessId[];
}

/** The sessions of the runs under way. One run need not read another's environment. */
export const runningSessions = new Set<number>();

function lastPid(): number {
  try {
    return Number(readFileSync('/proc/sys/kernel/ns_last_pid', 'utf8'));
  } catch {
    return NaN;
  }
}

function pidsBetween(first: number, last: number): number[] {
  const count = last - first + 1;
  if (count >= 0 && count <= PROBES_MAX)
    return Array.from({ length: count }, (_, index) => first + index).filter((pid) => existsSync(`/proc/${pid}`));
  return allPids();
}

/** /proc also answers for a thread's id, and a signal to that would reach its process a second time. */
function isProcess(pid: number): boolean {
  try {
    return readFileSync(`/proc/${pid}/status`, 'latin1').includes(`\nTgid:\t${pid}\n`);
  } catch {
    return false;
  }
}

async function carriesMark(pid: number, mark: string): Promise<boolean> {
  const read = (): Promise<string | undefined> => readFile(`/proc/${pid}/environ`, 'utf8').catch(() => undefined);
  const environment = await read();
  // It reads as empty for a moment during exec.
  const settled = environment === '' ? await sleep(EXEC_WAIT_MS).then(read) : environment;
  return settled?.split('\0').includes(mark) ?? false;
}

async function markedAmong(pids: number[], { marker, shell }: Tree): Promise<number[]> {
  const mark = `${MARK_VARIABLE}=${marker}`;
  if (shell && pids.length > 0) {
    const files = pids.map((pid) => `/proc/${pid}/environ`).join(' ');
    const { ok, stdout, stderr } = await runAsUser(shell, `grep -lszxF -e ${shellQuote(mark)} ${files}; true`);
    if (!ok) throw new Error(stderr);
    return (stdout.match(/\d+/g) ?? []).map(Number);
  }
  const answers = await Promise.all(pids.map((pid) => carriesMark(pid, mark)));
  return pids.filter((_, index) => answers[index]);
}

/** The living processes of a tree: its session, whatever carries its mark, and all that descends from those. */
export async function membersOf(tree: Tree): Promise<ProcessEntry[]> {
  const { root } = tree;
  const seen = new Map<number, ProcessEntry>();
  const members = new Set<number>();
  let first = root && performance.now() - root.startedMs < YOUNG_MS ? root.pid : NaN;
  // A process may fork and exit while this looks, so look again at the pids given out meanwhile.
  for (let look = 0, last = lastPid(); look < LOOKS_MAX && first !== last + 1; look++) {
    const strangers: number[] = [];
    const pids = pidsBetween(first, last).filter((pid) => !root || pid === root.pid || !runningSessions.has(pid));
    for (const entry of pids.flatMap((pid) => readProcess(pid) ?? [])) {
      if (entry.condition === 'zombie' || entry.pid === process.pid) continue;
      if (entry.startTicks < (root?.startTicks ?? 0)) continue;
      seen.set(entry.pid, entry);
      if (entry.sessionId === root?.pid || tree.known.some((id) => isSameProcess(id, entry))) members.add(entry.pid);
      else if (!root || !runningSessions.has(entry.sessionId)) strangers.push(entry.pid);
    }
    for (const pid of await markedAmong(strangers, tree)) members.add(pid);
    [first, last] = [last + 1, lastPid()];
  }
  // A Set's loop also visits what is added during it.
  for (const pid of members)
    for (const entry of seen.values()) if (entry.parentPid === pid || entry.sessionId === pid) members.add(entry.pid);
  return [...members].filter(isProcess).flatMap((pid) => seen.get(pid) ?? []);
}
