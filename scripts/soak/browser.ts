import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import type { WholeMesh } from './mesh.ts';

const WAIT_MS = 60_000;
const VIEWS = [
  ...['fleet', 'incidents', 'jobs', 'job&name=watch', 'agent&name=clomp', 'teams', 'team&name=harden'],
  ...['peers', 'conversation&name=clomp+operator', 'findings', 'spend'],
];

/** Opens a view's stream, as a browser does, and keeps reading it. */
export async function openPage({ page }: WholeMesh, view: string): Promise<IncomingMessage> {
  const [response] = (await once(get(`${page}/api/stream?view=${view}`), 'response')) as [IncomingMessage];
  if (response.statusCode !== 200) throw new Error(`The view ${view} has status ${response.statusCode ?? 0}.`);
  return response.on('error', () => undefined).resume();
}

export async function hearFrom(stream: IncomingMessage): Promise<void> {
  await once(stream, 'data', { signal: AbortSignal.timeout(WAIT_MS) });
}

/** Each turn opens another view, and leaves it once it has shown something twice. */
export async function visitPage(mesh: WholeMesh, turn: number): Promise<void> {
  const stream = await openPage(mesh, VIEWS[turn % VIEWS.length] ?? '');
  try {
    await hearFrom(stream);
    await hearFrom(stream);
  } finally {
    stream.destroy();
  }
}

export async function scrape({ page }: WholeMesh): Promise<string> {
  const response = await fetch(`${page}/metrics`, { signal: AbortSignal.timeout(WAIT_MS) });
  const metrics = await response.text();
  if (!metrics.includes('cpr_daemon_up')) throw new Error(`/metrics has status ${response.status}, and no agents.`);
  return metrics;
}
