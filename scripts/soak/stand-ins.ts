import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { portOf } from '@agent-cpr/http';
import type { Lab } from '../bench/lab.ts';

export const FORGE_REPO = 'homelab/ops';

type Answer = (request: IncomingMessage, body: string) => unknown;

/** A loopback server that answers with JSON, or with 404 where there is none. Returns its URL. */
export async function startStandIn(lab: Lab, answer: Answer = () => ({})): Promise<string> {
  const server = createServer((request, response) => {
    text(request).then(
      (body) => {
        const value = answer(request, body);
        response.writeHead(value === undefined ? 404 : 200, { 'content-type': 'application/json' });
        response.end(JSON.stringify(value ?? {}));
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  lab.onClose(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${portOf(server)}`;
}

/** As much of Gitea as a gate for issues uses. */
export function startForge(lab: Lab): Promise<string> {
  const user = { login: 'gate' };
  const issues: object[] = [];
  const base = `/api/v1/repos/${FORGE_REPO}`;
  const fixed: Record<string, object> = {
    '/api/v1/user': user,
    [base]: {
      ...{ full_name: FORGE_REPO, default_branch: 'main', permissions: { admin: false, push: false } },
      ...{ private: true, archived: false, empty: true, mirror: false },
    },
  };
  return startStandIn(lab, ({ method, url = '' }, body) => {
    const { pathname, searchParams } = new URL(url, 'http://forge');
    if (!pathname.startsWith(`${base}/issues`)) return fixed[pathname];
    if (method === 'GET') return searchParams.get('page') === '1' ? issues : [];
    const number = method === 'POST' ? issues.length + 1 : Number(pathname.split('/').at(-1));
    return (issues[number - 1] = { number, user, state: 'open', ...(JSON.parse(body) as object) });
  });
}
