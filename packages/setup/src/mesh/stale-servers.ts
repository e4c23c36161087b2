import { join } from 'node:path';
import type { Mesh, MeshFiles } from '@agent-cpr/config';
import type { Verdict } from './probe.ts';
import { memberFolder } from './store.ts';

/** A server that was not seen to have the current list of keys. */
export interface StaleServer extends Verdict {
  /** The identity on whose host it runs. */
  host: string | undefined;
  next_step: string;
}

/** `logins` are in the order of the mesh's servers. This host's needs no update while it is stopped. */
export function serversToUpdate(
  files: MeshFiles,
  mesh: Mesh,
  logins: Verdict[],
  wanted: Verdict['login'],
): StaleServer[] {
  return mesh.servers.flatMap((server, index) => {
    const verdict = logins[index];
    if (!verdict || verdict.login === wanted || (index === 0 && verdict.login === 'unreachable')) return [];
    const { host } = server;
    const copy = `Copy ${join(memberFolder(files, server), 'nats-server.conf')} to it, and reload it.`;
    const remote = host ? `Run \`cpr invite ${host}\` here, and \`cpr join ${host}.invite\` there.` : copy;
    const own =
      'Restart it and read its log: it refused the reload, or it does not run from the config that cpr writes.';
    return { ...verdict, host, next_step: index === 0 ? own : remote };
  });
}
