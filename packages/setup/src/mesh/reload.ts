import { readdir, readlink, realpath } from 'node:fs/promises';
import { basename } from 'node:path';
import { agentStateFolder, meshFiles, type Config, type Mesh } from '@agent-cpr/config';
import { findProcess, findServer, signalProcess } from '@agent-cpr/proc';
import { homeUrls } from './addresses.ts';
import { tryLogins, type Verdict } from './probe.ts';
import { serverConfigOf } from './store.ts';

/** Returns whether such a server runs and was told. Only a login shows whether it took the file. */
export async function reloadServer(configFile: string): Promise<boolean> {
  const server = await findServer(configFile);
  return server !== undefined && signalProcess(server, 'SIGHUP');
}

/** Has this host's server reload, and tries the key in `nkey` on each server of the mesh. */
export async function reloadAndTry(
  config: Config,
  mesh: Mesh,
  { nkey, wanted, timeoutMs }: { nkey: string; wanted: Verdict['login']; timeoutMs?: number },
): Promise<Verdict[]> {
  const urls = homeUrls(mesh);
  const isRunning = await reloadServer(serverConfigOf(config, mesh.made_by));
  const probe = { nkey, ca: mesh.tls ? meshFiles(config).ca : undefined, timeoutMs };
  return tryLogins(urls, probe, { server: isRunning ? urls[0] : undefined, wanted });
}

/** Tells the daemon that holds this agent's state folder to read its config again. */
export async function reloadDaemon({ paths, name }: Config): Promise<boolean> {
  const folder = await realpath(agentStateFolder(paths.stateDir, name)).catch(() => undefined);
  if (folder === undefined) return false;
  const daemon = await findProcess(async (pid, words) => {
    if (!words.some((word) => basename(word).startsWith('agent-cpr')) || words.includes('--once')) return false;
    const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
    const opened = await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => '')));
    return opened.includes(folder);
  });
  return daemon !== undefined && signalProcess(daemon, 'SIGHUP');
}
