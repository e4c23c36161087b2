import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { connectBus } from '@agent-cpr/bus';
import { loadConfig } from '@agent-cpr/config';
import { SAMPLE_SESSIONS } from '../../../services/practice/src/sample-sessions.ts';
import { until, type Host } from './host.ts';
import { makeProjects, sessionRows, writePrivately, type Manifest, type Reading, type Site } from './layout.ts';
import * as typed from './typed.ts';

/** What is not read from the store: the state of the moment, and wording. */
const CHANGING = ['uptime_s', 'scheduler', 'waiting', 'next_step', 'in_words'];

const appears = (path: string): Promise<void> => until(path, () => Promise.resolve(existsSync(path)));

/** Uses a mesh as its owner would, and then loses the worker and the bridge in the middle of their work. */
export async function liveALife(
  rune: Host,
  clomp: Host,
  site: Site,
): Promise<Pick<Manifest, 'session' | 'tasks' | 'readings'>> {
  await setUp(rune, clomp, site);
  const session = { id: SAMPLE_SESSIONS.chat, rows: sessionRows(rune.home, SAMPLE_SESSIONS.chat) };
  await repair(rune);
  for (const job of ['report', 'report', 'summary', 'broken', 'hardening'])
    await rune.json('cron', 'run', job, '--wait');
  await until('the deliveries', async () => !(await rune.cpr('cron', 'runs', 'report', '--json')).includes('pending'));
  await findFaults(rune);
  await useBus(rune);
  const send = async (...args: string[]): Promise<string> => (await rune.json<{ task: string }>(...args)).task;
  const answered = await send('ask', 'rune', 'How are you?');
  const waiting = await send('tell', 'clomp', 'The deploy is over.');

  const readings = await takeReadings(rune, [answered, waiting]);
  await rune.cpr('backup', '../mesh.backup');
  await rune.cpr('cron', 'run', 'slow');
  const interrupted = await send('tell', 'rune', 'hang');
  for (const name of ['run-began', 'turn-began']) await appears(join(rune.home, name));
  await rune.stop('SIGKILL', ['worker', 'bridge']);
  return { session, tasks: { waiting, interrupted }, readings };
}

async function setUp(rune: Host, clomp: Host, { natsPort, gatewayPort }: Site): Promise<void> {
  const files = {
    'config.yaml': typed.CONFIG,
    '.env': typed.DOT_ENV,
    'ops.yaml': typed.OPS,
    'gates/issues.yaml': typed.GATE,
  };
  for (const [name, text] of Object.entries(files)) writePrivately(join(rune.home, 'cpr', name), text);
  writePrivately(join(rune.home, 'jobs.yaml'), typed.JOBS);
  makeProjects(rune.home);
  await rune.run('practice', 'create-home', '.hermes', '--port', String(gatewayPort));
  await rune.cpr('init', '--tls', '--port', String(natsPort));
  await rune.cpr('invite', 'clomp');
  await rune.cpr('invite', 'laptop', '--role', 'operator', '--out', '../laptop.invitation');
  await rune.cpr('invite', 'gone', '--role', 'viewer', '--out', '../revoked.invitation');
  rune.startServer('-c', 'cpr/nats-server.conf');
  for (const service of ['agent-cpr', 'orchestrator', 'worker', 'bridge']) rune.start(service);
  await until('the daemon', () => rune.cpr('ping', 'rune'));
  await rune.cpr('revoke', 'gone');
  writePrivately(join(clomp.home, 'cpr/config.yaml'), 'bridge: { backend: { command: cat } }\n');
  await clomp.cpr('join', join(rune.home, 'clomp.invite'));
  await until('the worker', async () => /"live": ?true/.test(await rune.cpr('cron', 'status', '--json')));
  await rune.cpr('cron', 'apply', 'jobs.yaml');
}

async function repair(rune: Host): Promise<void> {
  const state = join(rune.home, 'cpr/state/agents/rune');
  await rune.cpr('kill-session', 'rune', SAMPLE_SESSIONS.chat);
  await rune.cpr('restart-gateway', 'rune', '--confirm', '--id', 'first-restart');
  await appears(join(state, 'last-good/manifest.json')).finally(async () => {
    process.kill(
      (await rune.json<{ result: { gateway: { pid: number } } }>('status', 'rune')).result.gateway.pid,
      'SIGKILL',
    );
  });
  await appears(join(state, 'outbox.json'));
  await rune.cpr('hold', 'rune', '--for', '7d');
}

async function findFaults(rune: Host): Promise<void> {
  // `cpr facts push` would put the facts of a real machine in the repository.
  const { nats } = await loadConfig({}, { CPR_HOME: join(rune.home, 'cpr') });
  const connection = await connectBus(nats, { label: 'recorder', reconnect: false });
  connection.publish('mesh.facts.rune', JSON.stringify({ ...typed.FACTS, collected_at: new Date().toISOString() }));
  await connection.drain();
  await until('the facts', () => rune.cpr('facts', 'show', 'rune'));
  await rune.cpr('ops', 'run', 'digest');
  const [finding] = (await rune.json<{ findings: { id: string }[] }>('ops', 'findings')).findings;
  await rune.cpr('ops', 'ack', finding?.id ?? '', '--for', '14d', '--why', 'New disk ordered');
}

async function useBus(rune: Host): Promise<void> {
  const lines = [
    'register alice --role builder',
    'register bob',
    'send bob Read-already --from alice --thread plan',
    'recv --as bob',
    'send bob Still-unread --from alice --priority 1 --require-ack',
    'task-create First',
    'task-create Second --depends-on 1',
    'task-claim 1 --as alice',
  ];
  for (const line of lines) await rune.cpr('a2a', ...line.split(' '), '--project', 'demo');
}

async function takeReadings(rune: Host, tasks: string[]): Promise<Reading[]> {
  const inBackup = [
    'cron export',
    ...['report', 'summary', 'broken', 'hardening'].flatMap((job) => [`cron runs ${job}`, `cron output ${job}`]),
    ...['report', 'resting'].map((job) => `cron show ${job}`),
    ...['team status', 'team history', 'facts show', 'ops findings --all', 'events --mesh --limit 300'],
    ...tasks.map((task) => `task ${task}`),
  ];
  const onHost = [
    ...['team logs', 'status rune', 'restart-gateway rune --confirm --id first-restart'],
    ...['list', 'peek', 'task-list', 'pending-acks --as bob'].map((words) => `a2a ${words} --project demo`),
  ];
  const readings: Reading[] = [];
  for (const line of [...inBackup, ...onHost, 'events --limit 300']) {
    const args = line.split(' ');
    // Only the ops crew's findings are stored.
    const dropped = args[0] === 'ops' ? CHANGING : [...CHANGING, 'findings'];
    const text = JSON.stringify(await rune.json(...args), (key, value: unknown) =>
      dropped.includes(key) ? undefined : value,
    );
    if (text.startsWith('{"ok":false,"error"')) throw new Error(`cpr ${line} printed ${text}`);
    readings.push({ args, json: JSON.parse(text), ...(inBackup.includes(line) && { isInBackup: true }) });
  }
  return readings;
}
