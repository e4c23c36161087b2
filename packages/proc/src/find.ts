import { readFile, realpath } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { allPids, commandLineOf, readProcess, workingFolderOf, type ProcessId } from './process-table.ts';

// A pid file can be stale, or overwritten by a second start that failed. So a process is known by what it runs.

const real = (path: string): Promise<string> => realpath(path).catch(() => path);

/** The first process that passes the test, and is ready for a SIGHUP. */
export async function findProcess(
  isIt: (pid: number, words: string[]) => Promise<boolean>,
): Promise<ProcessId | undefined> {
  for (const pid of allPids()) {
    const id = readProcess(pid);
    if (id && (await isIt(pid, await commandLineOf(pid))) && (await catchesHangUp(pid))) return id;
  }
  return undefined;
}

/** Until a program has set its handler, SIGHUP would end it. */
async function catchesHangUp(pid: number): Promise<boolean> {
  return /^SigCgt:\s*\w*[13579bdf]$/m.test(await readFile(`/proc/${pid}/status`, 'utf8').catch(() => ''));
}

/** The nats-server that runs from this file. */
export async function findServer(configFile: string): Promise<ProcessId | undefined> {
  const wanted = await real(configFile);
  return findProcess(async (pid, [program = '', ...args]) => {
    if (!basename(program).startsWith('nats-server')) return false;
    const given = /(?:^|\0)--?c(?:onfig)?[=\0]([^\0]+)/.exec(args.join('\0'))?.[1];
    return given !== undefined && (await real(resolve((await workingFolderOf(pid)) ?? '/', given))) === wanted;
  });
}
