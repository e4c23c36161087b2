import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { haltFile } from '@agent-cpr/config';
import { readText, statIfPresent, writeAtomically } from '@agent-cpr/files';
import { pollUntil } from '@agent-cpr/proc';
import { counted, isRecord, parseJson, systemCodeOf } from '@agent-cpr/protocol';

const CONFIRM_WAIT_MS = 15_000;
/** The worker looks for the file once a second, and may start a run until it has. */
const NOTICE_MS = 1100;

type Kind = 'worker' | 'bridge';

interface Verdict {
  ok: boolean;
  message: string;
}

interface RunningRecord {
  pid: number;
  running: number;
  isAlive: boolean;
}

const runningFile = (stateDir: string, kind: Kind): string => join(stateDir, kind, 'running.json');

export async function isHostHalted(stateDir: string): Promise<boolean> {
  return (await statIfPresent(haltFile(stateDir))) !== undefined;
}

/** Returns whether the host was halted. */
export async function resumeHost(stateDir: string): Promise<boolean> {
  const wasHalted = await isHostHalted(stateDir);
  await rm(haltFile(stateDir), { force: true });
  return wasHalted;
}

/** Halts this host, and says whether its worker and its bridge were then seen to run nothing. */
export async function haltHost(
  stateDir: string,
  reason: string | undefined,
  timeoutMs: number = CONFIRM_WAIT_MS,
): Promise<Verdict> {
  await writeAtomically(haltFile(stateDir), JSON.stringify({ at: new Date().toISOString(), reason }));
  const hasBridge = (await statIfPresent(runningFile(stateDir, 'bridge'))) !== undefined;
  const kinds: Kind[] = hasBridge ? ['worker', 'bridge'] : ['worker'];
  const verdicts = await Promise.all(kinds.map((kind) => confirmIdle(stateDir, kind, timeoutMs)));
  return { ok: verdicts.every(({ ok }) => ok), message: verdicts.map(({ message }) => message).join(' ') };
}

async function confirmIdle(stateDir: string, kind: Kind, timeoutMs: number): Promise<Verdict> {
  const file = runningFile(stateDir, kind);
  if ((await readRecord(file))?.isAlive) await sleep(NOTICE_MS);
  const isSettled = (record?: RunningRecord): boolean => !record?.isAlive || record.running === 0;
  await pollUntil(async () => isSettled(await readRecord(file)), timeoutMs);
  const record = await readRecord(file);
  if (!record)
    return (await statIfPresent(file))
      ? { ok: false, message: `Not confirmed: ${file} cannot be read. The disk may be full.` }
      : { ok: true, message: `No ${kind} is running from ${stateDir}.` };
  const { pid, running, isAlive } = record;
  if (running === 0) return { ok: true, message: `Its ${kind} ${isAlive ? 'runs nothing' : 'is not running'}.` };
  const runs = counted(running, kind === 'worker' ? 'run' : 'turn');
  return {
    ok: false,
    message: isAlive
      ? `Not confirmed: its ${kind}, pid ${pid}, still has ${runs}. It may be frozen; restart it.`
      : `Not confirmed: its ${kind} died with ${runs}, which may live on. Starting it again ends them.`,
  };
}

async function readRecord(file: string): Promise<RunningRecord | undefined> {
  const record = parseJson((await readText(file, 64 * 1024))?.text ?? '');
  if (!isRecord(record) || typeof record.pid !== 'number' || typeof record.running !== 'number') return undefined;
  return { pid: record.pid, running: record.running, isAlive: exists(record.pid) };
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCodeOf(error) === 'EPERM';
  }
}
