import { readdir, readFile, readlink, realpath } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { agentStateFolder, type Config } from '@agent-cpr/config';
import { commandLineOf, readProcess, signalProcess, workingFolderOf, type ProcessId } from '@agent-cpr/proc';

// A pid file can be stale, or overwritten by a second start that failed. So a process is known by what it runs.

type Test = (pid: number, words: string[]) => Promise<boolean>;

const real = (path: string): Promise<string> => realpath(path).catch(() => path);

async function findProcess(isIt: Test): Promise<ProcessId | undefined> {
  for (const pid of (await readdir('/proc')).map(Number).filter(Boolean)) {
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

/** Returns whether such a server runs and was told. Only a login shows whether it took the file. */
export async function reloadServer(configFile: string): Promise<boolean> {
  const server = await findServer(configFile);
  return server !== undefined && signalProcess(server, 'SIGHUP');
}

/** Tells the daemon that holds this agent's state folder to read its config again. */
export async function reloadDaemon({ paths, name }: Config): Promise<boolean> {
  const folder = await real(agentStateFolder(paths.stateDir, name));
  const daemon = await findProcess(async (pid, words) => {
    if (!words.some((word) => basename(word).startsWith('agent-cpr')) || words.includes('--once')) return false;
    const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
    const opened = await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => '')));
    return opened.includes(folder);
  });
  return daemon !== undefined && signalProcess(daemon, 'SIGHUP');
}
