import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Issue, Notice } from '../evidence.ts';
import { OUTSIDE_ADDRESS, PORTS } from '../settings.ts';

export const OUTSIDE_URL = `http://${OUTSIDE_ADDRESS}:${PORTS.outside}`;
export const FORGE_REPO = 'home/ops';

const GATE_USER = { login: 'gate' };
const REPO = {
  ...{ full_name: FORGE_REPO, private: true, archived: false, empty: true, mirror: false },
  permissions: { admin: false, push: false },
};

/** The world beyond the mesh: a receiver of webhooks, and as much of a forge as a gate for issues uses. */
export class Outside {
  readonly notices: Notice[] = [];
  readonly issues: Issue[] = [];
  isForgeDown: boolean = false;

  async listen(): Promise<void> {
    const server = createServer((request, response) => {
      this.#answer(request).then(
        (body) => response.writeHead(body ? 200 : 503).end(JSON.stringify(body)),
        () => response.destroy(),
      );
    });
    await once(server.listen(PORTS.outside, OUTSIDE_ADDRESS), 'listening');
  }

  async #answer(request: IncomingMessage): Promise<object | undefined> {
    const { pathname, searchParams } = new URL(request.url ?? '', OUTSIDE_URL);
    if (pathname === '/hook') return { taken: this.notices.push((await json(request)) as Notice) };
    if (this.isForgeDown) return undefined;
    if (pathname.endsWith('/user')) return GATE_USER;
    if (pathname.endsWith(FORGE_REPO)) return REPO;
    if (request.method === 'GET') return searchParams.get('page') === '1' ? this.issues : [];
    const sent = (await json(request)) as Omit<Issue, 'number'>;
    const number = request.method === 'POST' ? this.issues.length + 1 : Number(pathname.split('/').at(-1));
    const issue = { user: GATE_USER, state: 'open', ...this.issues[number - 1], ...sent, number };
    return (this.issues[number - 1] = issue);
  }
}
