import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readText, statIfPresent, writeAtomically } from '@agent-cpr/files';
import { pollUntil } from '@agent-cpr/proc';
import { counted, isRecord, parseJson, systemCodeOf } from '@agent-cpr/protocol';

const CONFIRM_WAIT_MS = 15_000;
/** The worker looks for the file once a second, and may start a run until it has. */
const NOTICE_MS = 1100;

interface WorkerRecord {
  pid: number;
  running: number;
  isAlive: boolean;
}

const haltFile = (stateDir: string): string => join(stateDir, 'halted.json');
const runningFile = (stateDir: string): string => join(stateDir, 'worker', 'running.json');

export async function isHostHalted(stateDir: string): Promise<boolean> {
  return (await statIfPresent(haltFile(stateDir))) !== undefined;
}

/** Returns whether the host was halted. */
export async function resumeHost(stateDir: string): Promise<boolean> {
  const wasHalted = await isHostHalted(stateDir);
  await rm(haltFile(stateDir), { force: true });
  return wasHalted;
}

/** Halts this host, and says whether its worker was then seen to run nothing. */
export async function haltHost(
  stateDir: string,
  reason: string | undefined,
  timeoutMs: number = CONFIRM_WAIT_MS,
): Promise<{ ok: boolean; message: string }> {
  await writeAtomically(haltFile(stateDir), JSON.stringify({ at: new Date().toISOString(), reason }));
  if ((await readWorker(stateDir))?.isAlive) await sleep(NOTICE_MS);
  const isSettled = (worker?: WorkerRecord): boolean => !worker?.isAlive || worker.running === 0;
  await pollUntil(async () => isSettled(await readWorker(stateDir)), timeoutMs);
  const worker = await readWorker(stateDir);
  if (!worker)
    return (await statIfPresent(runningFile(stateDir)))
      ? { ok: false, message: `Not confirmed: ${runningFile(stateDir)} cannot be read. The disk may be full.` }
      : { ok: true, message: `No worker is running from ${stateDir}.` };
  const { pid, running, isAlive } = worker;
  if (running === 0) return { ok: true, message: isAlive ? 'Its worker runs nothing.' : 'Its worker is not running.' };
  const runs = counted(running, 'run');
  return {
    ok: false,
    message: isAlive
      ? `Not confirmed: its worker, pid ${pid}, still has ${runs}. It may be frozen; restart it.`
      : `Not confirmed: its worker died with ${runs}, which may live on. Starting it again ends them.`,
  };
}

async function readWorker(stateDir: string): Promise<WorkerRecord | undefined> {
  const record = parseJson((await readText(runningFile(stateDir), 64 * 1024))?.text ?? '');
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
