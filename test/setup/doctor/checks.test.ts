import { loadConfig } from '@agent-cpr/config';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CHECKS, diagnose } from '../../../packages/setup/src/doctor/diagnose.ts';
import type { Facts } from '../../../packages/setup/src/doctor/facts.ts';
import { listenersIn } from '../../../packages/setup/src/install/server-ports.ts';

const HOME = '/home/planted user';
const KEYS = `${HOME}/.config/agent-cpr/keys`;
const ASKER = { homes: [HOME], hostname: 'plantedbox', program: ['node', `${HOME}/src/bin/cpr.cjs`] };
const REMOTE = 'nats://plantedhost.example.net:4222';
const DAY_MS = 86_400_000;

async function healthy() {
  const config = await loadConfig(
    { name: 'rune' },
    { HOME, NATS_NKEY: `${KEYS}/rune.nk`, NATS_PASSWORD: 'plantedsecret' },
  );
  const unit = { isNeeded: true, owner: 'cpr', isEnabled: true, isActive: true, missingFiles: [], isOutdated: false };
  return {
    nowMs: 0,
    version: '1.2.3',
    nodeVersion: '20.1.0',
    config: { ...config, hasFile: true, alerts: ['phone'], secrets: ['plantedsecret'] },
    configError: undefined,
    servers: [
      {
        url: config.nats.servers[0],
        greeting: { value: { version: '2.10.1', requiresTls: false } },
        stranger: { value: { asSender: false, onPlain: true } },
      },
    ],
    logins: [{ role: 'daemon', denied: { value: [] } }],
    fleet: { value: [{ agent: 'rune', version: '1.2.3', host: 'plantedpeer.lan', clock_skew_ms: -40 }] },
    daemon: {
      value: {
        version: '1.2.3',
        status: { gateway: { responsive: true }, findings: [], heals: true, plain_callers: [] },
      },
    },
    jobs: {
      value: {
        services: ['orchestrator', 'worker'],
        hasHadLeader: true,
        hasJetStream: true,
        isStoreDiskFull: false,
        status: { value: { will_fire: true, workers: [{ name: 'rune', live: true }], findings: [] } },
      },
    },
    teams: {
      value: [
        {
          job: 'crew',
          host: 'rune',
          sharesUser: false,
          checks: { value: [{ name: 'git', ok: true, detail: '2.39' }] },
        },
      ],
    },
    ops: { faults: [], missing: [], gates: [{ name: 'issues', answers: { value: true } }] },
    bridge: { isNeeded: true, peer: { value: { state: 'up', backend: 'hermes' } } },
    refusedCalls: { value: [] },
    expectsDaemon: true,
    units: { value: [{ name: 'agent-cpr.service', ...unit }] },
    isLingering: true,
    privateFiles: { value: [{ path: `${KEYS}/rune.nk`, mode: 0o600, isKey: true }] },
    certificates: { value: [{ path: `${KEYS}/plantedhost.example.net.pem`, endsMs: 31 * DAY_MS }] },
    sqlite: { value: { loads: true, node: `${HOME}/.nvm/node`, folder: `${HOME}/src` } },
  } as unknown as Facts;
}

const status = (facts: Facts) => facts.daemon.value!.status!;
const finds =
  (code: string, message = '') =>
  (facts: Facts) =>
    status(facts).findings.push({ code, message, severity: 'warning' });
const calls =
  (source: string | null, ...commands: string[]) =>
  (facts: Facts) =>
    status(facts).plain_callers!.push({ source, commands, last_at: new Date(0).toISOString() });
const jobs = (change: object) => (facts: Facts) => Object.assign(facts.jobs.value!, change);
const HALTED = { code: 'halted', severity: 'critical', message: 'planted reason' };
const remote = (facts: Facts) => (facts.config.nats.servers[0] = facts.servers[0].url = REMOTE);
const wrong = (facts: Facts, fault: string) => (facts.configError = `${facts.config.paths.configFile}:3: ${fault}`);

const FAULTS: [check: string, status: string, says: string, spoil: (facts: Facts) => unknown][] = [
  ['config', 'failed', 'line 3: a value must be a URL', (f) => wrong(f, 'peers.plantedother.net must be a URL.')],
  ['config', 'failed', 'Did you mean name?', (f) => wrong(f, 'planted is not a known key. Did you mean name?')],
  ['adoption', 'failed', 'unfinished', (f) => (f.isAdoptionUnfinished = true)],
  ['ops', 'failed', 'line 3', (f) => f.ops!.faults.push({ file: '/etc/agent-cpr/ops.yaml', line: 3 })],
  ['ops', 'failed', 'does not answer', (f) => (f.ops!.gates[0].answers = { value: false })],
  ['ops', 'warning', 'digest', (f) => (f.ops!.missing = ['digest'])],
  ['bridge', 'warning', 'not shown', (f) => (f.bridge!.peer.value!.warning = 'Task 1 was not shown.')],
  ['bridge', 'warning', 'not running', (f) => (f.bridge!.peer.value!.state = 'down')],
  ['bridge', 'warning', 'line 7', (f) => (f.bridge!.fault = 'config.yaml:7: bridge.planted is not a known key.')],
  [
    'bridge',
    'failed',
    'Turn on the API',
    (f) => ((f.config.namesBridge = true), (f.bridge!.peer.value!.problem = 'Turn on the API of plantedpeer.lan.')),
  ],
  ['node', 'failed', 'older', (f) => (f.nodeVersion = '18.20.1')],
  ['sqlite', 'failed', '~/.nvm/node', (f) => (f.sqlite.value!.loads = false)],
  ['lingering', 'warning', 'off', (f) => (f.isLingering = false)],
  ['units', 'failed', 'not running', (f) => (f.units.value![0].isActive = false)],
  ['units', 'warning', 'runs other code', (f) => (f.units.value![0].runsOtherCode = true)],
  ['units', 'failed', 'without ~/gone', (f) => (f.units.value![0].missingFiles = [`${HOME}/gone`])],
  ['server', 'failed', 'remote server 1', (f) => remote(f) && (f.servers[0].greeting = { failure: 'timeout' })],
  [
    'server',
    'warning',
    '2.8.4',
    (f) => (f.servers[0].greeting = { value: { version: '2.8.4-planted', requiresTls: false } }),
  ],
  [
    'server',
    'warning',
    'can lose its whole store',
    (f) => f.servers.push({ ...f.servers[0], greeting: { value: { version: '2.11.0', requiresTls: false } } }),
  ],
  ['health-signal', 'warning', 'finds no gateway', finds('gateway_absent', 'planted text')],
  ['credentials', 'failed', 'refused', (f) => (f.logins[0].denied = { failure: 'forbidden' })],
  ['open-server', 'failed', 'says closed to guests', (f) => (f.record = { guest: false, servers: [f.servers[0].url] })],
  ['daemon', 'warning', 'refused its last reload', finds('reload_refused', 'planted text')],
  [
    'versions',
    'warning',
    '<host> runs 1.1.0',
    (f) => Object.assign(f.fleet.value![0], { agent: 'plantedpeer', version: '1.1.0' }),
  ],
  ['jobs', 'failed', 'no JetStream', jobs({ hasJetStream: false, status: { failure: 'no_daemon' } })],
  ['jobs', 'failed', 'No orchestrator answers', jobs({ status: { failure: 'timeout' } })],
  ['jobs', 'failed', 'rune, is not live', jobs({ status: { value: { workers: [], findings: [] } } })],
  ['jobs', 'failed', 'fire: halted', jobs({ services: [], status: { value: { workers: [], findings: [HALTED] } } })],
  ['permissions', 'failed', 'another version', (f) => (f.isServerConfigStale = true)],
  ['permissions', 'warning', 'refuses team-status', (f) => (f.refusedCalls = { value: ['team-status'] })],
  ['teams', 'warning', 'can read its keys', (f) => (f.teams.value![0].sharesUser = true)],
  ['teams', 'failed', 'does not try it out', (f) => (f.teams.value![0].checks = { failure: 'no_daemon' })],
  [
    'teams',
    'failed',
    'crew, clone: ~/p is not on <host>',
    (f) => {
      const [detail, fix] = [`${HOME}/p is not on plantedbox`, 'Try plantedsecret'];
      f.teams.value![0].checks = { value: [{ name: 'clone', ok: false, detail, fix }] };
    },
  ],
  ['clocks', 'warning', 'rune is 2m behind', (f) => (f.fleet.value![0].clock_skew_ms = -120_000)],
  ['health-signal', 'warning', 'no health signal', finds('responsiveness_unknown')],
  ['healing', 'warning', 'watch.heal', (f) => (status(f).heals = false)],
  ['alert-targets', 'warning', 'nobody', (f) => (f.config.alerts = [])],
  [
    'alert-delivery',
    'failed',
    'phone',
    finds('alert_undelivered', 'An alert has not reached phone: planted.net refused'),
  ],
  ['open-server', 'failed', 'as anyone', (f) => remote(f) && (f.servers[0].stranger.value!.asSender = true)],
  ['plain-callers', 'warning', 'would lose logs.', calls('planted message text', 'status', 'logs')],
  ['plain-callers', 'warning', '<hidden>', calls('plantedsecret', 'logs')],
  ['encryption', 'warning', 'no TLS', remote],
  [
    'certificates',
    'warning',
    'keys/*.pem expires in 2d',
    (f) => remote(f) && (f.certificates.value![0].endsMs = 2 * DAY_MS),
  ],
  ['certificates', 'failed', 'expired', (f) => remote(f) && (f.certificates.value![0].endsMs = -1)],
  ['modes', 'failed', 'mode 640', (f) => (f.privateFiles.value![0].mode = 0o640)],
  [
    'shared-user',
    'warning',
    'each identity',
    (f) => f.privateFiles.value!.push({ path: `${KEYS}/operator.nk`, mode: 0o600, isKey: true }),
  ],
];

test('every check passes on a healthy host, and has a fault below', async () => {
  const { checks } = diagnose(await healthy(), ASKER);
  expect(checks.map(({ check, status }) => [check, status])).toEqual(Object.keys(CHECKS).map((name) => [name, 'ok']));
  expect(new Set(FAULTS.map(([check]) => check))).toEqual(new Set(Object.keys(CHECKS)));
});

test.for(FAULTS)('%s is %s, with a fix, and says "%s"', async ([check, status, says, spoil]) => {
  const facts = await healthy();
  spoil(facts);
  const diagnosis = diagnose(facts, ASKER);
  expect(diagnosis.checks).toContainEqual({
    check,
    status,
    message: expect.stringContaining(says),
    fix: expect.any(String),
  });
  expect(diagnosis.ok).toBe(status !== 'failed');
});

test('no mix of faults shows a planted secret, host, text or home', () =>
  fc.assert(
    fc.asyncProperty(fc.subarray(FAULTS), async (faults) => {
      const facts = await healthy();
      for (const [, , , spoil] of faults) spoil(facts);
      expect(JSON.stringify(diagnose(facts, ASKER))).not.toMatch(/planted|example/i);
    }),
  ));

test.for([
  ['2.9.10', 'warning'],
  ['2.11.17', 'warning'],
  ['2.12.8', 'warning'],
  ['2.12.9', 'ok'],
  ['2.12.15', 'ok'],
  ['2.14.0', 'warning'],
  ['2.14.1', 'ok'],
  ['2.15.1', 'ok'],
])('nats-server %s is fine alone, and %s in a cluster', async ([version, expected]) => {
  const facts = await healthy();
  const statuses = () =>
    diagnose(facts, ASKER).checks.flatMap(({ check, status }) => (check === 'server' ? status : []));
  facts.servers[0].greeting = { value: { version, requiresTls: false } };
  expect(statuses()).toEqual(['ok']);
  facts.servers.push(facts.servers[0], facts.servers[0]);
  expect(statuses()).toEqual([expected, expected, expected]);
});

test("a watcher's pings and the doctor's own calls are not listed", async () => {
  const facts = await healthy();
  for (const note of [calls('rune', 'ping'), calls('cpr-doctor', 'ping', 'status'), calls('digest', 'status')])
    note(facts);
  expect(diagnose(facts, ASKER).checks.filter(({ check }) => check === 'plain-callers')).toMatchObject([
    { status: 'ok', message: expect.stringMatching(/^digest sent status/) },
  ]);
});

test("the ports of a server's config are found however they are written", () => {
  const text =
    '# listen: 1\r\nlisten: "[::1]:4222"\r\nhttp_port: 2\r\ncluster { LISTEN = 127.0.0.1:6222 }\nleafnodes { port 7422 }';
  expect(listenersIn(text)).toEqual([
    { host: '::1', port: 4222 },
    { host: '127.0.0.1', port: 6222 },
    { host: '0.0.0.0', port: 7422 },
  ]);
});

test.for([
  ['Restart the daemon for that.', /^systemctl --user restart agent-cpr$/],
  ['Correct the file, and reload.', /config.yaml && systemctl --user reload/],
] as const)('the fix for a refused reload follows the step "%s"', async ([next_step, fix]) => {
  const facts = await healthy();
  status(facts).findings.push({ code: 'reload_refused', message: '', severity: 'warning', next_step });
  expect(diagnose(facts, ASKER).checks.find(({ check }) => check === 'daemon')?.fix).toMatch(fix);
});
