import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { createServer } from 'node:net';
import { basename } from 'node:path';
import { commandLineOf, listensOn, readProcess } from '@agent-cpr/proc';
import { MeshError, systemCodeOf } from '@agent-cpr/protocol';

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
  if (ownPid && (await listensOn(ownPid, port))) return;
  const probe = createServer();
  try {
    await once(probe.listen(port, host), 'listening');
    await once(probe.close(), 'close');
  } catch (error) {
    const code = systemCodeOf(error) ?? 'unknown error';
    if (code !== 'EADDRINUSE')
      throw new MeshError(
        'failed',
        `The NATS server cannot listen on ${host}:${port} (${code}). Nothing was changed.`,
        {
          nextStep: `Correct the address in ${file}.`,
        },
      );
    throw new MeshError('busy', `Port ${port} is taken by ${await holderOf(port)}. Nothing was changed.`, {
      nextStep: 'Stop that, and run `cpr install` again.',
    });
  }
}

async function holderOf(port: number): Promise<string> {
  for (const pid of (await readdir('/proc')).map(Number).filter(Boolean)) {
    if (!(await listensOn(pid, port))) continue;
    const parentPid = readProcess(pid)?.parentPid ?? 0;
    if (/\bcpr(\.cjs)? (.* )?up\b/.test((await commandLineOf(parentPid)).join(' ')))
      return `a running \`cpr up\` (pid ${parentPid})`;
    return `${basename((await commandLineOf(pid))[0] ?? 'a program')} (pid ${pid})`;
  }
  return `a program of another user${port === 4222 ? ", such as the service of Debian's nats-server package" : ''}`;
}
