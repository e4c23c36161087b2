import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig, loadWebSettings } from '@agent-cpr/config';
import { readJobFile } from '@agent-cpr/jobs';
import { loadOpsSettings } from '@agent-cpr/ops';
import { loadBridgeSettings } from '@agent-cpr/peers';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseGateSettings } from '../../packages/gates/src/settings.ts';
import { ROOT } from '../../scripts/bundles.ts';
import { JOBS } from '../../scripts/promises/store/typed.ts';
import { crewHost } from '../support/crew.ts';
import { scratch, write } from '../support/scratch.ts';
import { faultsOf } from './support.ts';

const KINDS = ['config', 'jobs', 'ops', 'gate'] as const;
type Kind = (typeof KINDS)[number];

const flagged = (kind: Kind, text: string) => faultsOf(parse(text, { merge: true }), kind);
const schemaOf = (kind: Kind) => JSON.parse(readFileSync(join(ROOT, `schemas/${kind}.json`), 'utf8'));

async function load(kind: Kind, text: string) {
  const home = scratch();
  const env = { HOME: home, CPR_HOME: home, N: '5', WAIT: '5s' };
  const file = write(join(home, `${kind}.yaml`), text);
  if (kind === 'jobs') return readJobFile(file, text, env);
  if (kind === 'gate') return parseGateSettings('issues', file, text, home);
  const config = await loadConfig({}, env);
  if (kind === 'ops') return loadOpsSettings(config, undefined, env);
  return [await loadBridgeSettings(config, env), await loadWebSettings(config.paths, env)];
}

test('no example in the docs is flagged', () => {
  const pages = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];
  const examples = pages
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) =>
      [...readFileSync(join(ROOT, page), 'utf8').matchAll(/^ *```ya?ml\n([^]*?)^ *```/gm)].map(([, text]) => ({
        page,
        text,
      })),
    )
    // Those of other programs, such as Hermes and Prometheus, have none of our keys.
    .flatMap(({ page, text }) => {
      const known = (kind: Kind) =>
        Object.keys(parse(text) ?? {}).filter((key) => key in schemaOf(kind).properties).length;
      const [kind] = KINDS.toSorted((one, other) => known(other) - known(one));
      return known(kind) > 0 ? { page, kind, faults: flagged(kind, text) } : [];
    });
  expect(examples.filter(({ faults }) => faults.length > 0)).toEqual([]);
  expect(new Set(examples.map(({ kind }) => kind))).toEqual(new Set(KINDS));
});

test('nothing that init, invite, ops install and cron export write is flagged', async () => {
  const { user, succeed } = await crewHost('init');
  const read = (name: string) => readFileSync(join(user.env.CPR_HOME, name), 'utf8');
  await succeed('invite', 'clomp');
  write(join(user.env.CPR_HOME, 'ops.yaml'), 'gates: { issues: issues }\n');
  await succeed('ops', 'install');
  await succeed('cron', 'apply', write(join(user.home, 'jobs.yaml'), JOBS));
  const exported = await succeed('cron', 'export');
  expect(exported).toContain('members:');
  expect(flagged('jobs', exported)).toEqual([]);
  expect(flagged('config', read('config.yaml'))).toEqual([]);
  expect(flagged('gate', read('gates/issues.yaml'))).toEqual([]);
});

const job = (fields: string) => `jobs: { a: { schedule: every 5m, script: date, ${fields} } }`;

test.for<[Kind, string]>([
  ['config', ''],
  ['config', 'gateway:\nwatch: { every: , heal: }\npeers: { clomp: }\nallow: { clomp: }'],
  ['config', 'Name: rune\ngateway: { Stop-Grace: 1.5 S, startTimeout: 2m, kind: Hermes }'],
  ['config', 'watch: { failures: "4", restarts: "${N}", every: "${WAIT}", heal: yes, rollback: 0 }'],
  ['config', 'name: 42\nnats: { password: 0123, servers: "nats://127.0.0.1:1, nats://127.0.0.1:2" }'],
  ['config', 'allow: { a: all, b: "ping, status", c: [restart_gateway, Own-Jobs] }\nbudget: { usd_per_day: $5 }'],
  ['config', 'peers: { a: { ssh: me@mink:22, kubectl: deploy/a }, b: { ssh: { host: mink, port: 22 } } }'],
  ['config', 'gateway: { telegram_queue: true, check: [test, 1] }\ndead_man: http://127.0.0.1/ping'],
  ['config', 'targets: { a: { telegram: -100, bot_token: "1:a" }, b: { command: [echo, hi], timeout: 5s } }'],
  ['config', 'targets: { a: { ntfy: { server: "http://127.0.0.1", topic: t } }, b: { Peer: clomp } }\nalerts: a'],
  ['config', 'bridge: { backend: hermes, accept: all }\nweb:'],
  ['config', 'bridge: { backend: { command: cat }, accept: "a, b" }\nweb: { port: 0, actions: On }'],
  ['jobs', 'jobs:'],
  ['jobs', 'x-usual: &usual { schedule: "@daily" }\njobs: { a: { <<: *usual, script: true } }'],
  ['jobs', job('timeout: 1 hour and 30 minutes, retries: "2", paused: no, deliver: local, model: ""')],
  ['jobs', job('env: [A=1, B=2], Catch-Up: ALL')],
  ['jobs', job('env: { A: 1, B: , C: true }')],
  ['jobs', job('env: A=1, prompt: Hi, agent: { command: cat }, budget: { usd_per_day: .5 }')],
  ['ops', 'digest: { disks: { warning: 80% }, edge: { ok_statuses: 401, endpoints: "tls://a:1" } }'],
  ['gate', 'Kind: posts\nadopt: { digest: 12 }\nsenders: { docs: "*.md" }'],
])('what the loader of %s takes is not flagged: %j', async ([kind, text]) => {
  await load(kind, text);
  expect(flagged(kind, text)).toEqual([]);
});

test.for<[Kind, string, string]>([
  ['config', 'gatway: {}', '/gatway is unknown'],
  ['config', 'gateway: { stop_grase: 5s }', '/gateway/stop_grase is unknown'],
  ['config', 'gateway: { stop_grace: 30 }', '/gateway/stop_grace must be'],
  ['config', 'gateway: { stop_grace: 30 sec }', '/gateway/stop_grace must match'],
  ['config', 'gateway: { kind: hermse }', '/gateway/kind must be equal to one of'],
  ['config', 'gateway: { health_url: localhost }', '/gateway/health_url must match'],
  ['config', 'watch: { heal: ture }', '/watch/heal must match'],
  ['config', 'watch: { failures: 0 }', '/watch/failures must be >= 1'],
  ['config', 'watch: often', '/watch must be'],
  ['config', 'name: two words', '/name must match'],
  ['config', 'allow: { clomp: [ping, stauts] }', '/allow/clomp/1 must be equal to one of'],
  ['config', 'peers: { a: { ssh: { port: 22 } } }', "must have required property 'host'"],
  ['config', 'targets: { a: { webhok: "http://127.0.0.1" } }', '/targets/a/webhok is unknown'],
  ['config', 'targets: { a: { ntfy: { topik: t } } }', '/targets/a/ntfy/topik is unknown'],
  ['config', 'bridge: { backend: { comand: cat } }', '/bridge/backend/comand is unknown'],
  ['config', 'web: { prot: 80 }', '/web/prot is unknown'],
  ['jobs', 'job: {}', "must have required property 'jobs'"],
  ['jobs', job('shedule: daily'), '/jobs/a/shedule is unknown'],
  ['jobs', job('timeout: 30'), '/jobs/a/timeout must be'],
  ['jobs', job('prompt: Hi, agent: cluade'), '/jobs/a/agent must be equal to one of'],
  ['jobs', job('team: { projects: /p, members: { a: { agent: pi, modle: m } } }'), '/members/a/modle is unknown'],
  ['ops', 'digest: { disks: { warnign: 80 } }', '/digest/disks/warnign is unknown'],
  ['gate', 'kind: isues', '/kind must be equal to one of'],
])('what the loader of %s refuses is flagged: %j', async ([kind, text, fault]) => {
  await expect(load(kind, text)).rejects.toMatchObject({ code: 'config' });
  expect(flagged(kind, text).join('\n')).toContain(fault);
});

test('keys have descriptions, and defaults as they are typed', () => {
  expect(schemaOf('config').properties.gateway.properties.stop_grace).toMatchObject({
    description: expect.stringContaining('SIGKILL'),
    default: '30s',
  });
});
