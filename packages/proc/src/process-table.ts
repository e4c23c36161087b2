import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from 'node:fs';
import { readdir, readFile, readlink } from 'node:fs/promises';

/** The kernel reports times to user space at this rate on every architecture that Node runs on. */
const TICKS_PER_SECOND = 100;
/** A line of /proc/PID/stat has about 50 numbers and a short name. */
const statBuffer = Buffer.alloc(2048);

/** A pid alone may be reused; with its start time it names one process. */
export interface ProcessId {
  pid: number;
  startTicks: number;
}

export interface ProcessEntry extends ProcessId {
  parentPid: number;
  sessionId: number;
  condition: 'alive' | 'frozen' | 'zombie';
}

export function parseProcessStat(stat: string): ProcessEntry {
  // The name in brackets may hold spaces and brackets itself.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const state = fields[0] ?? '';
  return {
    pid: Number.parseInt(stat, 10),
    parentPid: Number(fields[1]),
    sessionId: Number(fields[3]),
    startTicks: Number(fields[19]),
    condition: 'ZXx'.includes(state) ? 'zombie' : state === 'T' ? 'frozen' : 'alive',
  };
}

export function allPids(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

export function readProcess(pid: number): ProcessEntry | undefined {
  try {
    return parseProcessStat(readStat(pid));
  } catch {
    return undefined;
  }
}

/** A daemon asks all day, and readFileSync would allocate new buffers each time. */
function readStat(pid: number): string {
  const file = openSync(`/proc/${pid}/stat`, 'r');
  try {
    return statBuffer.toString('latin1', 0, readSync(file, statBuffer));
  } finally {
    closeSync(file);
  }
}

export function isSameProcess(a: ProcessId | undefined, b: ProcessId | undefined): boolean {
  return a !== undefined && a.pid === b?.pid && a.startTicks === b.startTicks;
}

export function isAlive(id: ProcessId): boolean {
  const entry = readProcess(id.pid);
  return isSameProcess(entry, id) && entry?.condition !== 'zombie';
}

export function machineUptimeMs(): number {
  return Number.parseFloat(readFileSync('/proc/uptime', 'latin1')) * 1000;
}

export function processAgeMs({ startTicks }: ProcessId): number {
  return Math.max(0, machineUptimeMs() - (startTicks / TICKS_PER_SECOND) * 1000);
}

export function bootId(): string {
  return readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
}

/** A pid means something only in its namespace, and containers may share their host's name and boot. */
export function pidNamespace(): string {
  return readlinkSync('/proc/self/ns/pid');
}

/** Every process below `root`, leaving out the branch that starts at `sparedPid`. */
export function descendantsOf(root: ProcessId, sparedPid?: number): ProcessEntry[] {
  const all = allPids().flatMap((pid) => readProcess(pid) ?? []);
  const below = (pid: number): ProcessEntry[] =>
    all
      .filter((entry) => entry.parentPid === pid && entry.pid !== sparedPid)
      .flatMap((entry) => [entry, ...below(entry.pid)]);
  return below(root.pid);
}

// These are read off the event loop: they block while the process is stuck in the kernel.
const readProcFile = (pid: number, name: string): Promise<string> =>
  readFile(`/proc/${pid}/${name}`, 'utf8').catch(() => '');

export async function commandLineOf(pid: number): Promise<string[]> {
  return (await readProcFile(pid, 'cmdline')).split('\0').filter(Boolean);
}

/** The environment that the process started with; undefined when it cannot be read. */
export async function environmentOf(pid: number): Promise<Record<string, string> | undefined> {
  const pairs = (await readProcFile(pid, 'environ')).split('\0').filter((pair) => pair.indexOf('=') > 0);
  if (pairs.length === 0) return undefined;
  return Object.fromEntries(pairs.map((pair) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)]));
}

export async function workingFolderOf(pid: number): Promise<string | undefined> {
  return readlink(`/proc/${pid}/cwd`).catch(() => undefined);
}

/** The process's place in systemd's tree, such as /user.slice/.../app.slice/x.service. */
export async function controlGroupOf(pid: number): Promise<string> {
  const groups = await readProcFile(pid, 'cgroup');
  const paths = [/^0::(.*)$/m, /^\d+:name=systemd:(.*)$/m].map((pattern) => pattern.exec(groups)?.[1] ?? '');
  return paths.find((path) => /\.(service|scope)/.test(path)) ?? '';
}

/** Whether this very process holds a TCP socket that listens on the port. */
export async function listensOn(pid: number, port: number): Promise<boolean> {
  const LISTENING = '0A';
  const tables = await Promise.all([readProcFile(pid, 'net/tcp'), readProcFile(pid, 'net/tcp6')]);
  const sockets = tables
    .join('')
    .split('\n')
    .map((row) => row.trim().split(/\s+/))
    .filter((row) => row[3] === LISTENING && Number.parseInt(row[1]?.split(':')[1] ?? '', 16) === port)
    .map((row) => `socket:[${row[9] ?? ''}]`);
  if (sockets.length === 0) return false;
  for (const descriptor of await readdir(`/proc/${pid}/fd`).catch(() => []))
    if (sockets.includes(await readlink(`/proc/${pid}/fd/${descriptor}`).catch(() => ''))) return true;
  return false;
}
