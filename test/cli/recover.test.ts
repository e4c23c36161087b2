import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { failure, PONG, statusOf, success } from '../client/responder.ts';
import { patient, QUICK_GATEWAY, writeConfig } from '../support/daemon.ts';
import { hermesHome, SAMPLE_SESSIONS } from '../support/hermes.ts';
import { account, type Account } from '../support/processes.ts';
import { freePort, write } from '../support/scratch.ts';
import { scriptedMesh } from './mesh.ts';

const json = async (user: Account, ...args: string[]) => {
  const { status, stdout } = await user.cpr(...args, '--json');
  return { status, value: JSON.parse(stdout) };
};
const rungs = ({ steps }: { steps: Record<string, string>[] }) =>
  steps.map((one) => `${one.step} ${one.via} ${one.outcome}`);

/** A gateway that has crashed, on a host with no daemon and no server. */
async function crashedAlone() {
  const hermes = await hermesHome();
  const nats = { servers: [`nats://127.0.0.1:${await freePort()}`] };
  writeConfig(hermes.user, { name: 'rune', nats, gateway: { home: hermes.home, bin: hermes.bin, ...QUICK_GATEWAY } });
  const first = await hermes.start();
  first.child.kill('SIGKILL');
  await first.ended;
  return { ...hermes, first };
}

test('without a server, recover says what it would do, and with --confirm restarts the gateway locally', async () => {
  const { user, state, first } = await crashedAlone();
  const plan = await user.cpr('recover', 'rune');
  expect(plan.status).toBe(1);
  expect(plan.stdout).toMatch(
    /ping +nats +No NATS server[^]*status +local +dead[^]*would restart[^]*recover rune --confirm/,
  );
  expect(state().pid).toBe(first.pid);

  const { status, value } = await json(user, 'recover', 'rune', '--confirm');
  expect([status, value.verdict, value.state, value.via]).toEqual([0, 'recovered', 'running', 'local']);
  expect(rungs(value).slice(-2)).toEqual(['restart-gateway local ok', 'status local ok']);
  expect(state().pid).not.toBe(first.pid);
});

test("the local route never acts under another agent's name", async () => {
  const { user, state, first } = await crashedAlone();
  for (const command of ['restart-gateway', 'recover']) {
    const { status, value } = await json(user, command, 'clomp', '--confirm', '--via', 'local');
    expect([status, value.error.message]).toEqual([
      2,
      "This host's agent is rune, so clomp cannot be reached locally.",
    ]);
  }
  const { status, value } = await json(user, 'recover', 'clomp', '--confirm');
  expect([status, value.verdict, rungs(value)]).toEqual([3, 'unreachable', ['ping nats no_reply']]);
  expect(state().pid).toBe(first.pid);
});

test('the session that crashes every start is removed, and no other', async () => {
  const { hermes, user, first, nats } = await patient();
  const [culprit, ...others] = Object.values(SAMPLE_SESSIONS);
  hermes.setFaults({ crash_on_session: culprit });
  first.child.kill('SIGKILL');
  await first.ended;
  const { status, value } = await json(user, 'recover', 'rune', '--confirm', '--nats', nats.url);
  expect([status, value.verdict], JSON.stringify(value)).toEqual([0, 'recovered']);
  expect(value.message).toContain(`cpr restore-session rune ${culprit}`);
  const left = hermes.openDb().prepare('SELECT id FROM sessions').pluck().all();
  expect(left).not.toContain(culprit);
  expect(left).toEqual(expect.arrayContaining(others));
});

test('a restart whose reply was lost is not repeated on the next route', async () => {
  const hermes = await crashedAlone();
  hermes.setFaults({ exit_at_start: true });
  const mesh = await scriptedMesh(['rune'], async (heard) => {
    if (heard.body.command === 'ping') return success(heard, PONG);
    if (heard.body.command === 'status') return success(heard, statusOf('dead'));
    const once = [...ownProgram('agent-cpr'), 'rune', '--once', '--as', 'unproven'];
    await hermes.user.start(once, { input: JSON.stringify(heard.body) }).ended;
    await mesh.nats.stop();
  });
  const { status, value } = await json(hermes.user, 'recover', 'rune', '--confirm', '--nats', mesh.nats.url);
  const restarts = value.steps.filter(({ step }: { step: string }) => step === 'restart-gateway');
  expect(rungs({ steps: restarts }).map((rung) => rung.slice(16))).toEqual([
    'nats started',
    'nats no_reply',
    'local started',
    'local failed',
  ]);
  expect([status, value.verdict]).toEqual([1, 'needs_person']);
  expect((await json(hermes.user, 'status', 'rune', '--via', 'local')).value.result.restarts.used).toBe(1);
});

test('a repair under way is waited for', async () => {
  const underWay = { code: 'repair_under_way', severity: 'info', message: 'restart-gateway is under way.' };
  const statuses = [statusOf('dead', [underWay]), statusOf('running')];
  const mesh = await scriptedMesh(['rune'], (heard) =>
    success(heard, heard.body.command === 'ping' ? PONG : statuses.shift()),
  );
  const { status, value } = await mesh.json('recover', 'rune', '--confirm');
  expect([status, value.verdict]).toEqual([0, 'recovered']);
  expect(mesh.requests().map(({ body }) => body.command)).toEqual(['status', 'status']);
});

test('an older daemon is restarted only when its status says that the gateway is down', async () => {
  let isUp = false;
  const mesh = await scriptedMesh(['plain', 'vague'], ({ subject, body }) => {
    if (body.command === 'restart-gateway') isUp = true;
    return body.command === 'status' && subject.endsWith('plain') ? { gateway: { running: isUp } } : { status: 'ok' };
  });
  const vague = await mesh.json('recover', 'vague', '--confirm');
  expect([vague.status, vague.value.verdict, isUp]).toEqual([1, 'needs_person', false]);
  expect((await mesh.json('recover', 'plain', '--confirm')).value.verdict).toBe('recovered');
});

test('a refusal is an answer: no other route is tried, and its escapes do not reach the terminal', async () => {
  const mesh = await scriptedMesh(['rune'], (heard) => failure(heard, { code: 'forbidden', message: 'No.\x1b[2J' }));
  writeConfig(mesh, { name: 'rune' });
  const { status, stdout } = await mesh.cpr('recover', 'rune', '--confirm');
  expect(status).toBe(1);
  expect(stdout).toContain('rune needs a person.');
  expect(stdout).not.toContain('local');
  expect(stdout).not.toContain('\x1b');
});

test("a fault in a service's config is told once", async () => {
  const user = account();
  const pidFile = write(`${user.home}/bot.pid`, '4194999\n');
  const check = 'echo bad YAML at line 3 >&2; exit 1';
  write(
    user.configFile,
    `name: bot\ngateway: { kind: service, start: 'true', pid_file: '${pidFile}', check: '${check}' }\n`,
  );
  const { stdout } = await user.cpr('recover', 'bot', '--via', 'local', '--confirm');
  expect(stdout.match(/bad YAML at line 3/g)).toHaveLength(1);
  expect(stdout).toContain('The gateway is still dead. The cause is shown above.');
});
