import { join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { expect, onTestFinished, test, vi } from 'vitest';
import { asMeshError } from '../../packages/cli/src/errors.ts';
import { warnOfSudo } from '../../packages/cli/src/sudo.ts';
import { founder } from '../setup/mesh/support.ts';
import { startNats } from '../support/nats.ts';
import { account, type Account } from '../support/processes.ts';
import { freePort, write } from '../support/scratch.ts';

/** A label of over 63 characters fails to resolve without a query. */
const NO_SUCH_HOST = `${'x'.repeat(64)}.invalid`;
/** Reserved for documentation. It is only bound, never dialled. */
const NOT_OURS = '192.0.2.1';

const fresh = async () => account({ NATS_URL: `nats://127.0.0.1:${await freePort()}` });
const bareServer = async () => account({ NATS_URL: (await startNats()).url });
const lockedServer = async () => account({ NATS_URL: (await startNats({ config: 'authorization { token: t }' })).url });
const misnamedServer = () => Promise.resolve(account({ NATS_URL: `nats://${NO_SUCH_HOST}:4222` }));
const made = async (...flags: string[]) => (await founder(...flags)).user;
const configured = (text: string) => async () => {
  const user = await fresh();
  write(user.configFile, text);
  return user;
};
async function invited() {
  const user = await made();
  await user.cpr('invite', 'clomp');
  return user;
}
async function joined() {
  const [first, user] = [await invited(), account()];
  await user.cpr('join', join(first.home, 'clomp.invite'));
  return user;
}
async function invitedAfterInit() {
  const user = await made();
  await (await made()).cpr('invite', 'clomp', '--out', join(user.home, 'clomp.invite'));
  return user;
}
async function crowdedOut() {
  const { user, port } = await founder();
  await startNats({ port });
  return user;
}
async function running(user: Account, ...flags: string[]) {
  const up = user.start([...ownProgram('cpr'), 'up', ...flags]);
  await up.printed(/^ready/m);
  return up;
}
const runningAfter = (arrange: () => Promise<Account>, only: string) => async () => {
  const user = await arrange();
  await running(user, '--only', only);
  return user;
};

const MISTAKES: [typed: string, where: () => Promise<Account>, status: number, cause: string, next: string][] = [
  ['pnig rune', fresh, 2, "Unknown command 'pnig'", 'Did you mean ping?'],
  ['--timeout 1s', fresh, 2, 'Name one of the commands', 'New here?'],
  ['start', fresh, 2, "Unknown command 'start'", ' up`'],
  ['restart rune', fresh, 2, "Unknown command 'restart'", 'Did you mean restart-gateway?'],
  ['init rune', fresh, 2, 'Too many arguments', 'A name goes after --name'],
  ['cron lst', fresh, 2, "Unknown command 'lst'", 'Did you mean list?'],
  ['init --nmae rune', fresh, 2, "Unknown option '--nmae'", 'Did you mean --name?'],
  ['ping', fresh, 2, "Missing required argument 'agent'", 'ping --help'],
  ['ask clomp how are you', fresh, 2, 'Too many arguments', 'in quotes'],
  ['task 1 --wait --cancel', fresh, 2, 'not both', 'task --help'],
  ['ping rune.lan', fresh, 2, "cannot be an agent's name", 'A name is'],
  ['restart-gateway rune', fresh, 1, 'confirm', 'restart-gateway rune --confirm'],
  [
    'fleet',
    configured('wacth: { heal: true }'),
    2,
    'wacth is not a known key. Did you mean watch?',
    'Correct the file',
  ],
  ['fleet --config nowhere.yaml', fresh, 2, 'no config file', 'Check the path'],
  ['ping rune', fresh, 3, 'No NATS server answers', ' up`'],
  ['cron list', fresh, 3, 'No NATS server answers', ' up`'],
  ['ping rune', misnamedServer, 3, 'No NATS server answers', 'does not resolve here'],
  ['ping rune', joined, 3, 'No NATS server answers', "on the server's host"],
  ['ping rune', lockedServer, 1, 'refused the login', 'NATS_TOKEN'],
  ['ping run', bareServer, 3, 'No daemon named run', ' fleet`'],
  ['cron list', bareServer, 3, 'No orchestrator', 'serve orchestrator'],
  ['invite clomp', fresh, 2, 'There is no mesh', ' init`'],
  ['invite rune', made, 2, "this host's own agent", 'another name'],
  ['invite otter', joined, 2, 'There is no mesh', 'on the host that made the mesh'],
  ['join clomp.invite', fresh, 2, 'There is no invitation', 'invite NAME'],
  ['join clomp.invite', invited, 2, 'made this invitation', 'Copy it'],
  ['join clomp.invite', invitedAfterInit, 2, 'has a mesh of its own', 'move that folder away'],
  ['init --name otter', joined, 2, "joined another host's mesh", 'CPR_HOME'],
  ['init --name mink', made, 2, 'is the config of rune', 'To start over as mink'],
  ['revoke clmop', invited, 1, 'no identity named clmop', 'Did you mean clomp?'],
  ['up', crowdedOut, 1, 'is taken', 'init --port'],
  ['up', () => made('--listen', NO_SUCH_HOST), 1, 'does not resolve here', 'init --listen ADDRESS'],
  ['up', () => made('--listen', NOT_OURS), 1, 'no address of this host', `--advertise ${NOT_OURS}`],
  ['up', runningAfter(made, 'nats'), 1, 'already runs', 'Ctrl-C'],
  ['alert-test', made, 2, 'sends alerts to no target', 'Add one under targets'],
  ['hermes-plugin', made, 2, 'no Hermes home', 'Set gateway.home'],
];

test.for(MISTAKES.map(([typed, where, status, cause, next]) => ({ typed, where, status, cause, next })))(
  'cpr $typed says $cause, and what to do next',
  async ({ typed, where, status, cause, next }) => {
    const ended = await (await where()).cpr(...typed.split(' '));
    const [, said, advised] = /^error: ([^]+)\n {2}next: ([^]+)/m.exec(ended.stderr) ?? [];
    expect({ status: ended.status, said, advised }, ended.stderr).toEqual({
      status,
      said: expect.stringContaining(cause),
      advised: expect.stringContaining(next),
    });
  },
);

test.for([
  [[], 'There is no Hermes in', 'set gateway.home'],
  [['--listen', NO_SUCH_HOST], 'does not resolve here', 'init --listen ADDRESS'],
  [['--listen', NOT_OURS], 'no address of this host', 'init --listen ADDRESS'],
] as const)('init %j makes the mesh, and warns that "%s"', async ([flags, cause, next]) => {
  const { status, stderr } = await account().cpr('init', '--port', String(await freePort()), ...flags);
  expect(status).toBe(0);
  expect(stderr.split('\n').find((line) => line.includes(cause))).toContain(next);
});

test('join says how to open a mesh that is on loopback, and takes the invitation that follows', async () => {
  const [first, user] = [await invited(), account()];
  const invitation = join(first.home, 'clomp.invite');
  expect((await user.cpr('join', invitation)).stdout).toMatch(/on loopback.*init --listen ADDRESS/);
  await first.cpr('init', '--listen', '127.0.0.2');
  await first.cpr('invite', 'clomp');
  expect(await user.cpr('join', invitation)).toMatchObject({ status: 0, stdout: expect.stringContaining('127.0.0.2') });
});

test("init warns of a port that is taken, but not of the mesh's own server", async () => {
  expect((await (await crowdedOut()).cpr('init')).stderr).toMatch(/is taken.*init --port/);
  expect((await (await runningAfter(made, 'nats')()).cpr('init')).stderr).not.toContain('is taken');
});

test('without Hermes, the agent that init named runs beside the practice agents, and says what it lacks', async () => {
  const user = account();
  await user.cpr('init', '--name', 'mink', '--port', String(await freePort()));
  const { output } = await running(user, '--only', 'nats,cpr');
  expect(output.stdout).toMatch(/^ready: rune and clomp \(practice\), and mink at [^]*mink has no gateway/);
  expect((await user.cpr('ping', 'mink')).status).toBe(0);
  expect((await user.cpr('invite', 'clomp')).stdout).toContain('also answers as clomp');
  expect(await user.cpr('status', 'mink')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/absent[^]*next:/),
  });
});

test.for([
  ['EACCES', 'sudo'],
  ['ENOSPC', 'Free some space'],
])('a bare %s gets a next step', ([code, next]) => {
  expect(asMeshError(Object.assign(new Error(code), { code })).nextStep).toContain(next);
});

test.for([
  [0, 'alice', 1],
  [0, undefined, 0],
  [1000, 'alice', 0],
] as const)('with uid %s and SUDO_USER %s, the warnings about sudo are %s', ([uid, user, count]) => {
  onTestFinished(() => void vi.restoreAllMocks().unstubAllEnvs());
  vi.stubEnv('SUDO_USER', user);
  vi.spyOn(process, 'getuid').mockReturnValue(uid);
  const written = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  warnOfSudo({});
  expect(written.mock.calls.filter(([text]) => String(text).includes('without sudo'))).toHaveLength(count);
});
