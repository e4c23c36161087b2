import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { environmentOf, ownProgram, readProcess } from '@agent-cpr/proc';
import { commands } from '@agent-cpr/protocol';
import { expect, test } from 'vitest';
import { codesOf, once, patient, QUICK_GATEWAY, startDaemon, writeConfig } from '../support/daemon.ts';
import { hermesHome } from '../support/hermes.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { eventually, write } from '../support/scratch.ts';

const CONFIRM = { confirm: true };

test('replaces the gateway with one that has its environment and outlives the daemon', async () => {
  const { user, hermes, daemon } = await patient({ running: false, profile: 'work' });
  writeFileSync(join(user.home, '.hermes/active_profile'), 'other');
  const first = user.start([hermes.bin, '-p', 'work', 'gateway', 'run'], {
    env: { HERMES_HOME: hermes.home, EXPORTED_KEY: 'from-the-shell', _HERMES_GATEWAY: '1' },
  });
  await eventually(() => expect(hermes.state().gateway_state).toBe('running'));

  const result = commands['restart-gateway'].result.parse((await daemon.ask('restart-gateway', CONFIRM)).result);
  expect(result).toMatchObject({ old_pid: first.pid, new_pid: hermes.state().pid, killed: false });
  expect(result.new_pid).not.toBe(first.pid);
  const env = await environmentOf(result.new_pid);
  expect([env?.EXPORTED_KEY, env?._HERMES_GATEWAY]).toEqual(['from-the-shell', undefined]);
  await daemon.kill();
  expect(await hermes.chat('1')).toMatchObject({ history: 0 });
});

test('a gateway that ignores SIGTERM is killed after its grace', async () => {
  const { daemon, first } = await patient({ faults: { ignore_sigterm: true }, gateway: { stop_grace: '200ms' } });
  expect((await daemon.ask('restart-gateway', CONFIRM)).result).toMatchObject({
    killed: true,
    warnings: [expect.stringContaining('stop_grace')],
  });
  expect((await first.ended).signal).toBe('SIGKILL');
});

test('will not stop a gateway that could not start again, even by force', async () => {
  const { hermes, daemon, first } = await patient({
    gateway: { check: 'test ! -e "$HERMES_HOME/veto" || { echo vetoed; exit 1; }' },
  });
  const refusal = async () => {
    const { error } = await daemon.ask('restart-gateway', { ...CONFIRM, force: true });
    expect(await daemon.status()).toMatchObject({ gateway: { pid: first.pid }, restarts: { used: 0 } });
    return error.message;
  };
  const good = hermes.read('config.yaml');
  appendFileSync(hermes.configFile, 'broken: [FAKESECRET-unclosed\n');
  expect(await refusal()).toMatch(/line \d+(?!.*FAKESECRET)/);
  writeFileSync(hermes.configFile, good);
  hermes.setConfig('model.api_key', '${NOT_SET_ANYWHERE}');
  expect(await refusal()).toMatch(/model\.api_key/);
  writeFileSync(hermes.configFile, good);
  hermes.setConfig('platforms.telegram.token', undefined);
  expect(await refusal()).toContain('TELEGRAM_BOT_TOKEN is no longer set');
  writeFileSync(hermes.configFile, good);
  writeFileSync(join(hermes.home, 'veto'), '');
  expect(await refusal()).toContain('vetoed');
  writeFileSync(hermes.bin, '#!/gone/venv/bin/python\n');
  expect(await refusal()).toContain('/gone/venv/bin/python');
  rmSync(hermes.bin);
  expect(await refusal()).toContain('cannot be found');
});

test.for([{ exit_at_start: true }, { exit_after_ms: 100 }])(
  'a start that does not last (%o) fails with the redacted log',
  async (fault) => {
    const { hermes, daemon } = await patient({ version: '0.11', gateway: { stable_for: '30s' } });
    appendFileSync(join(hermes.home, '.env'), '\nPROVIDER=FAKESECRET-provider-key\n');
    hermes.setFaults({ ...fault, exit_message: 'cannot log in with FAKESECRET-provider-key' });
    const { error } = await daemon.ask('restart-gateway', CONFIRM);
    expect(error.code).toBe('failed');
    expect(error.log.join('\n')).toContain('cannot log in with');
    expect(JSON.stringify(error)).not.toContain('FAKESECRET');
    // Its files may say "stopped", since we stopped it. Nobody wanted it down.
    const status = await daemon.status();
    expect(status).toMatchObject({ gateway: { state: 'dead' }, last_repair: { outcome: 'failed' } });
    expect(codesOf(status)).toContain('repair_failed');
  },
);

test('twenty requests and a --once share one restart', async () => {
  const { user, hermes, daemon, first } = await patient({
    faults: { ignore_sigterm: true },
    gateway: { stop_grace: '50s' },
  });
  const overNats = Array.from({ length: 20 }, () => daemon.ask('restart-gateway', CONFIRM));
  await eventually(async () => expect((await daemon.status()).last_repair).toMatchObject({ outcome: 'running' }));
  const local = user.start([...ownProgram('agent-cpr'), 'rune', '--once'], {
    input: JSON.stringify({ command: 'restart-gateway', ...CONFIRM }),
    env: { CPR_LOG_LEVEL: 'info' },
  });
  await local.printed('Change asked for');
  first.child.kill('SIGKILL');
  const replies = [...(await Promise.all(overNats)), JSON.parse((await local.ended).stdout)];
  expect(replies.map(({ result }) => result.new_pid)).toEqual(Array(21).fill(hermes.state().pid));
  expect((await daemon.status()).restarts.used).toBe(1);
});

test('the budget and request ids outlive the daemon, and force passes the budget', async () => {
  const { user, nats, daemon } = await patient({ config: { watch: { restarts: 1 } } });
  const first = await daemon.ask('restart-gateway', CONFIRM, { id: 'x' });
  await daemon.kill();
  const again = await startDaemon(user, nats);
  expect(await again.ask('restart-gateway', CONFIRM, { id: 'x' })).toEqual(first);
  expect((await again.ask('restart-gateway', CONFIRM)).error.code).toBe('limit_reached');
  expect((await again.ask('restart-gateway', { ...CONFIRM, force: true })).result.old_pid).toBe(first.result.new_pid);
});

test('a restart cut short by SIGKILL is finished by the next daemon, and status has its outcome', async () => {
  const { user, nats, daemon, first } = await patient({
    faults: { ignore_sigterm: true },
    gateway: { stop_grace: '50s' },
  });
  // No reply subject: the caller may be the gateway itself.
  daemon.connection.publish('agents.cpr.rune', JSON.stringify({ command: 'restart-gateway', ...CONFIRM }));
  await eventually(async () => expect((await daemon.status()).last_repair).toMatchObject({ outcome: 'running' }));
  await daemon.kill();
  first.child.kill('SIGKILL');
  const again = await startDaemon(user, nats);
  await eventually(async () =>
    expect(await again.status()).toMatchObject({
      gateway: { state: 'running' },
      last_repair: { outcome: 'ok', old_pid: first.pid },
      restarts: { used: 1 },
    }),
  );
});

test('restarts, and keeps its budget in memory, when nothing can be saved', async () => {
  const hermes = await hermesHome();
  writeConfig(hermes.user, { gateway: { bin: hermes.bin, ...QUICK_GATEWAY }, watch: { restarts: 1 } });
  write(join(hermes.user.env.CPR_HOME, 'state'), 'a file where the folder should be');
  const daemon = await startDaemon(hermes.user, await startNats());
  expect((await daemon.ask('restart-gateway', CONFIRM)).result).toMatchObject({
    old_pid: null,
    new_pid: hermes.state().pid,
  });
  expect((await daemon.ask('restart-gateway', CONFIRM)).error.code).toBe('limit_reached');
  expect(codesOf(await daemon.status())).toContain('state_problem');
});

test('any program with a start command and a pid file gets status, restart and logs', async () => {
  const user = account();
  const pidFile = join(user.home, 'my service.pid');
  const start = `cd / && (echo "up, token=FAKESECRET-abcdef"; sleep 600 & echo $! > "${pidFile}")`;
  writeConfig(user, { gateway: { kind: 'service', start, pid_file: pidFile, ...QUICK_GATEWAY } });
  const ask = async (command: string) => (await once(user, { command, ...CONFIRM, session_id: 'x' })).reply;

  expect((await ask('status')).result.gateway.state).toBe('absent');
  const { new_pid: pid } = (await ask('restart-gateway')).result;
  expect(Number(readFileSync(pidFile, 'utf8'))).toBe(pid);
  expect((await ask('status')).result.gateway).toMatchObject({ state: 'running', pid, responsive: null });
  expect((await ask('restart-gateway')).result.old_pid).toBe(pid);
  expect(readProcess(pid)?.condition).not.toBe('alive');
  expect((await ask('logs')).result.lines).toEqual(Array(2).fill(expect.stringMatching(/^up, token=(?!FAKESECRET)/)));
  expect((await ask('kill-session')).error.message).toContain('needs a Hermes gateway');
});

test('a start command that never names its process is not left running', async () => {
  const user = account();
  writeConfig(user, {
    gateway: { kind: 'service', start: ['sleep', '600'], pid_file: 'never.pid', start_timeout: '200ms' },
  });
  expect((await once(user, { command: 'restart-gateway', ...CONFIRM })).reply.error.message).toContain('start_timeout');
  await eventually(() => expect(user.processes()).toEqual([]));
});

test("a service's children go with it, and a deleted pid file does not start a second copy", async () => {
  const user = account();
  const pidFile = join(user.home, 'bot.pid');
  writeConfig(user, {
    gateway: { kind: 'service', start: `sleep 600 & echo $$ > ${pidFile}; wait`, pid_file: pidFile, ...QUICK_GATEWAY },
  });
  const restart = async () => (await once(user, { command: 'restart-gateway', ...CONFIRM })).reply.result;
  const first = await restart();
  rmSync(pidFile);
  expect((await restart()).old_pid).toBe(first.new_pid);
  await eventually(() => expect(user.processes()).toHaveLength(2));
});
