import { randomUUID } from 'node:crypto';
import { opsSubjects, teamSubjects } from '@agent-cpr/calls';
import { OPERATOR } from '@agent-cpr/config';
import { ownProgram } from '@agent-cpr/proc';
import { projectKey } from '@agent-cpr/teams';
import type { Ask } from '../../packages/teams/src/a2a/bus-client.ts';
import { busClient } from '../bench/bus-client.ts';
import { hearFrom, openPage, scrape, visitPage } from './browser.ts';
import type { Chore } from './drive.ts';
import { applyJobs, runJob, runOneOff } from './jobs.ts';
import { AGENTS, envOf, GATE, type WholeMesh } from './mesh.ts';

/** The soak does each thing this many times as often as a small, busy fleet does. */
const TIMES_USUAL = 10;
const WATCH_USUALLY_EVERY_S = 10;
const BUS_PROJECT = 'chat';
const COMMANDS = [['ping', 'clomp'], ['cron', 'list'], ['peers'], ['team', 'history'], ['facts', 'show']];

/** For the two hosts. The restart budget would refuse ten times the usual restarts. */
export const LOAD_SETTINGS = {
  rune: { watch: { restarts: 100 } },
  clomp: { watch: { restarts: 100 }, bridge: { backend: { command: 'tr a-z A-Z' } } },
};

const agentOf = (turn: number): string => AGENTS[turn % AGENTS.length] ?? '';

/** Applies the jobs and opens a page. Each chore throws unless it has seen its effect. */
export async function prepareLoad(mesh: WholeMesh): Promise<Chore[]> {
  const { lab, client } = mesh;
  await applyJobs(mesh, WATCH_USUALLY_EVERY_S / TIMES_USUAL);
  const [bus, overview] = [await openBus(mesh), await openPage(mesh, 'overview')];
  lab.onClose(() => overview.destroy());
  const cpr = (turn: number): Promise<string> =>
    lab.run([...ownProgram('cpr'), ...(COMMANDS[turn % COMMANDS.length] ?? [])], envOf(lab, 'rune'));
  const usual: [name: string, everyS: number, Chore['act']][] = [
    ['pings', 5, (turn) => client.ping(agentOf(turn))],
    ['status', 30, (turn) => client.status(agentOf(turn))],
    ['roll calls', 120, () => client.fleet()],
    ['sessions, in a task process', 300, (turn) => client.sessions(agentOf(turn))],
    ['scheduled script runs', WATCH_USUALLY_EVERY_S, scheduledRuns(mesh)],
    ['agent runs, delivered', 100, () => runJob(mesh, 'briefing')],
    ['runs that fail or recover', 600, (turn) => runJob(mesh, 'flaky', turn % 2 ? 'ok' : 'failed')],
    ['one-off jobs', 600, (turn) => runOneOff(mesh, turn)],
    ['team sessions', 600, () => runJob(mesh, 'harden')],
    ['peer asks', 60, (turn) => askPeer(mesh, turn)],
    ['bus messages', 10, (turn) => passMessage(bus, turn)],
    ['facts', 300, (turn) => pushFacts(mesh, agentOf(turn))],
    ['gate reports', 300, (turn) => report(mesh, turn)],
    ['cpr commands', 60, cpr],
    ['metric scrapes', 15, () => scrape(mesh)],
    ['page visits', 120, (turn) => visitPage(mesh, turn)],
    ['looks at a page left open', 100, () => hearFrom(overview)],
    ['gateway restarts', 1200, (turn) => restartGateway(mesh, turn)],
  ];
  return usual.map(([name, everyS, act]) => ({ name, everyMs: (everyS * 1000) / TIMES_USUAL, act }));
}

/** The orchestrator starts these. Each turn waits for one more to have ended well. */
function scheduledRuns({ lab, client }: WholeMesh): Chore['act'] {
  const seen = new Set<string>();
  return (turn) =>
    lab.waitFor(
      'a scheduled run',
      async () => {
        if (seen.size > turn) return true;
        for (const { run, outcome } of await client.cron.runs('watch', { limit: 20 }))
          if (outcome === 'ok') seen.add(run);
        return seen.size > turn;
      },
      3000,
    );
}

async function askPeer({ client }: WholeMesh, turn: number): Promise<void> {
  const text = `Is backup ${turn} done, and how much room is left on the disk?`;
  const { state, answer } = await client.peers.ask('clomp', text);
  if (answer !== text.toUpperCase()) throw new Error(`An ask is ${state}, without its answer.`);
}

async function openBus({ line }: WholeMesh): Promise<Ask> {
  const connection = await line.connection();
  const on = (subject: string): Ask => busClient(connection, subject, BUS_PROJECT);
  await on(teamSubjects.open('rune', OPERATOR))('init', {});
  const bus = on(teamSubjects.bus(projectKey(BUS_PROJECT), OPERATOR));
  for (const id of ['alice', 'bob']) await bus('register', { id });
  return bus;
}

async function passMessage(bus: Ask, turn: number): Promise<void> {
  const reader = randomUUID();
  const [{ items }] = await Promise.all([
    bus('recv', { as: 'bob', reader, wait_ms: 20_000 }),
    bus('send', { from: 'alice', to: 'bob', body: `Commit ${turn} is ready for review. `.repeat(5) }),
  ]);
  if (items.length === 0) throw new Error('A message on the bus did not arrive.');
  await bus('confirm', { as: 'bob', reader, ids: items.map(({ id }) => id) });
}

async function pushFacts({ lab, line }: WholeMesh, host: string): Promise<void> {
  const collected_at = new Date().toISOString();
  const disks = Array.from({ length: 20 }, (_, disk) => ({ path: `/srv/${disk}`, used_bytes: 1e9, free_bytes: 9e9 }));
  (await line.connection()).publish(opsSubjects.facts(host), JSON.stringify({ version: 1, host, collected_at, disks }));
  await lab.waitFor('the facts', async () => JSON.stringify(await line.call('facts', { host })).includes(collected_at));
}

async function report({ line }: WholeMesh, turn: number): Promise<void> {
  const body = `## Disks\n\n${`- A disk has had ${turn} errors.\n`.repeat(20)}`;
  const { outcome } = await line.askGate(GATE, { op: 'report', name: 'disks', title: 'Disks', body, is_clean: false });
  if (outcome !== 'created' && outcome !== 'updated') throw new Error(`A report is ${outcome}.`);
}

/** rune's is restarted on request. clomp's is killed, and healed. */
async function restartGateway({ lab, client }: WholeMesh, turn: number): Promise<unknown> {
  if (agentOf(turn) === 'rune') return client.restartGateway('rune', { confirm: true });
  const { pid } = (await client.status('clomp')).gateway;
  if (!pid) throw new Error("clomp's gateway is not running.");
  process.kill(pid, 'SIGKILL');
  const isHealed = async (): Promise<boolean> => {
    const { gateway } = await client.status('clomp');
    return gateway.state === 'running' && gateway.pid !== pid;
  };
  return lab.waitFor('healing', isHealed, 1000);
}
