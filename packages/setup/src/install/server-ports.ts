import { basename } from 'node:path';
import { commandLineOf, listensOn, readProcess } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { tryListening } from '../mesh/listening.ts';
import { otherPids, readOwnProcess } from './own-processes.ts';

export interface Listener {
  host: string;
  port: number;
}

/** What the `listen` and `port` settings of a nats-server config name, at any depth. Included files are not read. */
export function listenersIn(serverConfig: string): Listener[] {
  const text = serverConfig.replace(/^[ \t]*(#|\/\/).*/gm, '');
  const setting = /(?<![\w-])(?:listen|port)"?[ \t]*[:= ][ \t]*["']?(?:\[?([\w.:-]{0,255})\]?:)?(\d{1,5})(?![\w.:])/gi;
  return [...text.matchAll(setting)]
    .map(([, host, port]) => ({ host: host || '0.0.0.0', port: Number(port) }))
    .filter(({ port }) => port >= 1 && port <= 65_535);
}

/** Throws when the server could not listen there. `ownPid` is the server that is being replaced. */
export async function requireFree({ host, port }: Listener, ownPid: number | undefined, file: string): Promise<void> {
  // That server will give up the port, but the address may be a new one.
  const isOwnPort = ownPid !== undefined && (await listensOn(ownPid, port));
  const { code } = await tryListening(host, isOwnPort ? 0 : port);
  if (code === 'EADDRINUSE')
    throw new MeshError('busy', `Port ${port} is taken by ${await holderOf(port)}. Nothing was changed.`, {
      nextStep: 'Stop that, or move the mesh with `cpr init --port N`. Then run `cpr install` again.',
    });
  if (code)
    throw new MeshError('failed', `The NATS server cannot listen on ${host}:${port} (${code}). Nothing was changed.`, {
      nextStep: `Run \`cpr init --listen ADDRESS\` with one that \`hostname -I\` lists. If you set it yourself, correct ${file}.`,
    });
}

async function holderOf(port: number): Promise<string> {
  for (const pid of otherPids()) {
    if (!(await listensOn(pid, port))) continue;
    const parentPid = readProcess(pid)?.parentPid ?? 0;
    if ((await readOwnProcess(parentPid))?.program === 'cpr up') return `a running \`cpr up\` (pid ${parentPid})`;
    return `${basename((await commandLineOf(pid))[0] ?? 'a program')} (pid ${pid})`;
  }
  return `a program of another user${port === 4222 ? ", such as the service of Debian's nats-server package" : ''}`;
}
