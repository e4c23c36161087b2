import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { callOrchestrator } from '@agent-cpr/client';
import { freePort } from '@agent-cpr/http';
import { ownProgram, sleep } from '@agent-cpr/proc';
import { connect } from '@nats-io/transport-node';
import { stringify } from 'yaml';
import type { Frame } from '../../../services/web/src/api.ts';
import { simulateAgents, simulatedName } from '../crowd.ts';
import type { Figure } from '../figure.ts';
import type { Lab } from '../lab.ts';
import type { Mesh } from '../mesh.ts';
import { natsServer } from '../programs.ts';
import { interleave, percentile, timeMs } from '../stats.ts';
import { medianRssMib } from '../usage.ts';

const JOBS_PER_AGENT = 10;
const JOBS_PER_CALL = 1000;
const ROUNDS = 11;
const EVENTS = 20;
const STALLED = { browsers: 10, events: 150, everyMs: 100 };

interface Site extends Mesh {
  page: string;
  pid: number;
  agents: number;
}

export async function web(lab: Lab): Promise<Figure[]> {
  const sites = { small: await startSite(lab, 100), large: await startSite(lab, 1000) };
  const coldMs = { small: await timeView(sites.small), large: await timeView(sites.large) };
  const warmMs = await interleave(ROUNDS, ['small', 'large'], (size) => timeView(sites[size]));
  const view = (name: string, { small, large }: typeof coldMs): Figure => ({
    ...{ name, unit: 'ms', ours: large, baseline: { name: 'a tenth of each', value: small } },
    goal: { of: 'ratio', is: 'at most', limit: 3 },
  });
  const eventMs = await slowestEventMs(sites.large);
  const [readingMib, stalledMib] = [await rssUnderEvents(sites.small, true), await rssUnderEvents(sites.small, false)];
  return [
    view('first view, 1,000 agents and 10,000 jobs', warmMs),
    view('the same, when nobody was looking', coldMs),
    { name: 'event to stream, slowest', unit: 'ms', ours: eventMs, goal: { of: 'value', is: 'at most', limit: 1000 } },
    {
      ...{ name: 'web RSS, 10 stalled browsers', unit: 'MiB', ours: stalledMib },
      baseline: { name: '10 that read', value: readingMib },
      goal: { of: 'excess', is: 'at most', limit: 10 },
    },
  ];
}

async function startSite(lab: Lab, agents: number): Promise<Site> {
  const [port, webPort, folder] = [await freePort(), await freePort(), `site-${agents}`];
  const [url, page] = [`nats://127.0.0.1:${port}`, `http://127.0.0.1:${webPort}`];
  const env = { CPR_HOME: join(lab.folder, folder) };
  lab.write(`${folder}/config.yaml`, stringify({ name: 'rune', nats: { servers: [url] } }));
  lab.start([await natsServer(), '-a', '127.0.0.1', '-p', String(port), '-js', '-sd', join(env.CPR_HOME, 'store')]);
  const connection = await lab.waitFor('nats-server', () => connect({ servers: url, reconnect: false }));
  lab.onClose(() => connection.close());
  lab.start(ownProgram('orchestrator'), env);
  await lab.waitFor('a leader', async () => (await callOrchestrator(connection, 'operator', 'status', {})).leader);
  for (let first = 0; first < agents * JOBS_PER_AGENT; first += JOBS_PER_CALL) {
    const names = Array.from({ length: JOBS_PER_CALL }, (_, index) => `job-${first + index}`);
    const jobs = Object.fromEntries(names.map((name) => [name, { schedule: 'every 30d', script: 'true' }]));
    await callOrchestrator(connection, 'operator', 'apply', { jobs });
  }
  await simulateAgents({ lab, url, connection }, agents);
  const pid = lab.start([...ownProgram('cpr'), 'serve', 'web', '--port', String(webPort)], env);
  await lab.waitFor('the page', () => fetch(`${page}/healthz`));
  return { lab, url, connection, page, pid, agents };
}

/** Until the overview has every agent and every job. */
function timeView({ lab, page, agents }: Site): Promise<number> {
  const isWhole = async (): Promise<boolean> => {
    const { data } = (await (await fetch(`${page}/api/view?view=overview`)).json()) as Frame<'overview'>;
    return data !== null && data.fleet.total >= agents && data.jobs.total === agents * JOBS_PER_AGENT;
  };
  return timeMs(() => lab.waitFor('the whole overview', isWhole));
}

async function openStream({ page }: Site): Promise<IncomingMessage> {
  const [response] = (await once(get(`${page}/api/stream?view=incidents`), 'response')) as [IncomingMessage];
  return response.on('error', () => undefined);
}

function announce({ connection }: Site, index: number): string {
  const [id, source] = [crypto.randomUUID(), simulatedName(index % 50)];
  const event = { id, source, at: new Date().toISOString(), kind: 'state', outcome: 'dead', message: id.repeat(20) };
  connection.publish(`mesh.event.${source}.state`, JSON.stringify(event));
  return id;
}

async function slowestEventMs(site: Site): Promise<number> {
  const stream = await openStream(site);
  let text = '';
  stream.on('data', (chunk: Buffer) => (text += chunk.toString()));
  const tookMs: number[] = [];
  for (let index = 0; index < EVENTS; index++) {
    const id = announce(site, index);
    tookMs.push(await timeMs(() => site.lab.waitFor('the event', () => Promise.resolve(text.includes(id)), 5)));
  }
  stream.destroy();
  return percentile(tookMs, 100);
}

async function rssUnderEvents(site: Site, isRead: boolean): Promise<number> {
  const streams = await Promise.all(Array.from({ length: STALLED.browsers }, () => openStream(site)));
  if (isRead) for (const stream of streams) stream.resume();
  for (let index = 0; index < STALLED.events; index++) {
    announce(site, index);
    await sleep(STALLED.everyMs);
  }
  const rssMib = medianRssMib([site.pid]);
  for (const stream of streams) stream.destroy();
  return rssMib;
}
