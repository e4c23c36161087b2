import { appendFileSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readProcess } from '@agent-cpr/proc';
import { commands } from '@agent-cpr/protocol';
import { expect, test } from 'vitest';
import { codesOf, once, patient, writeConfig } from '../support/daemon.ts';
import { hermesHome, SAMPLE_SESSIONS } from '../support/hermes.ts';
import { account } from '../support/processes.ts';
import { needSamples } from '../support/programs.ts';
import { eventually } from '../support/scratch.ts';

test('follows one gateway from running through frozen and killed to stopped', async () => {
  const { hermes, daemon, first } = await patient();
  const running = commands.status.result.parse(await daemon.status());
  expect(running).toMatchObject({
    gateway: { state: 'running', pid: first.pid, responsive: true },
    platforms: { api_server: 'connected' },
    mcp: { configured: 1, enabled: 1 },
  });
  expect(running.findings).toMatchObject([
    { code: 'suspect_session', next_step: `cpr kill-session rune ${SAMPLE_SESSIONS.corrupt}` },
  ]);

  first.child.kill('SIGSTOP');
  await eventually(async () =>
    expect(await daemon.status()).toMatchObject({
      gateway: { state: 'unresponsive', pid: first.pid },
      findings: [{ code: 'frozen' }, {}],
    }),
  );

  first.child.kill('SIGKILL');
  await first.ended;
  const dead = await daemon.status();
  expect(hermes.state().gateway_state).toBe('running');
  expect(dead).toMatchObject({ gateway: { state: 'dead', pid: null, uptime_s: null } });
  expect(dead.platforms).toEqual({});
  expect(codesOf(dead)).toContain('stale_pid_file');

  const second = await hermes.start();
  second.child.kill('SIGINT');
  await second.ended;
  expect((await daemon.status()).gateway.state).toBe('stopped');
});

test('a health endpoint that hangs makes a live gateway unresponsive', async () => {
  const { hermes, daemon } = await patient({ gateway: { health_timeout: '200ms' } });
  hermes.hangHealth();
  const status = await daemon.status();
  expect([status.gateway.state, codesOf(status)[0]]).toEqual(['unresponsive', 'health_timeout']);
});

test("a profile's gateway is degraded by a platform that did not load, and unknown without a health signal", async () => {
  const { hermes, daemon } = await patient({
    running: false,
    profile: 'work',
    faults: { failed_platforms: ['telegram'] },
  });
  hermes.setConfig('platforms.api_server.enabled', false);
  const { pid } = await hermes.start();
  rmSync(join(hermes.home, 'gateway.pid'));
  const status = await daemon.status();
  expect(status).toMatchObject({
    gateway: { state: 'degraded', pid, responsive: null },
    platforms: { telegram: 'not_loaded' },
  });
  expect(codesOf(status)).toEqual(expect.arrayContaining(['platform_not_loaded', 'responsiveness_unknown']));
});

test('a reused pid and a zombie are told apart, and neither is the gateway', async () => {
  const { user, home } = await hermesHome();
  const claim = async (pid: number, startTicks: number) => {
    writeFileSync(join(home, 'gateway.pid'), JSON.stringify({ pid, start_time: startTicks }));
    const { result } = (await once(user, { command: 'status' })).reply;
    expect(result.gateway).toMatchObject({ state: 'dead', pid: null });
    return codesOf(result);
  };
  // `sleep` never reaps the child that it inherits from the shell.
  const parent = user.start(['sh', '-c', 'sleep 600 & echo $!; exec sleep 600']);
  await parent.printed(/\d+\n/);
  const child = Number(parent.output.stdout);
  await eventually(() => expect(execName(parent.pid)).toBe('sleep'));
  process.kill(child, 'SIGKILL');
  await eventually(() => expect(readProcess(child)?.condition).toBe('zombie'));
  expect(await claim(parent.pid, readProcess(parent.pid)!.startTicks - 1)).toContain('pid_reused');
  expect(await claim(child, readProcess(child)!.startTicks)).toContain('zombie');
});

const execName = (pid: number) => readFileSync(`/proc/${pid}/comm`, 'utf8').trim();

test('answers when every file of the gateway is garbage', async () => {
  const { user, home } = await hermesHome();
  for (const name of ['gateway.pid', 'gateway_state.json', 'state.db', 'config.yaml', 'sessions/sessions.json'])
    writeFileSync(join(home, name), '{"a: [FAKESECRET-in-garbage\n'.repeat(200));
  const { reply } = await once(user, { command: 'status' });
  expect(reply.result.gateway.state).toBe('dead');
  expect(codesOf(reply.result)).toEqual(
    expect.arrayContaining(['file_damaged', 'sessions_unreadable', 'config_invalid']),
  );
  expect(JSON.stringify(reply)).not.toContain('FAKESECRET');
});

test.for(['0.11', '0.17'])('the crashed sample home of Hermes %s reads as dead', async (version, context) => {
  const user = account();
  cpSync(join(needSamples(context), 'hermes', version), join(user.home, '.hermes'), { recursive: true });
  const { reply } = await once(user, { command: 'status' });
  expect(reply.result).toMatchObject({ gateway: { state: 'dead', pid: null }, mcp: { configured: 4, enabled: 3 } });
  expect(JSON.stringify(reply)).not.toContain('FAKESECRET');
});

test('an outage of the model is reported as such, accuses no session, and shows in the logs', async () => {
  const { hermes, daemon } = await patient();
  const { chat } = SAMPLE_SESSIONS;
  const stamp = () => `${new Date().toLocaleString('sv')},999`;
  const failure = `${stamp()} ERROR [${chat}] agent.conversation_loop: API call failed after 3 retries. Connection error. | provider=custom`;
  for (const name of ['agent.log', 'errors.log']) appendFileSync(join(hermes.home, 'logs', name), `${failure}\n`);
  const dump = { request: {}, error: { type: 'APIConnectionError', message: 'Connection error.' } };
  writeFileSync(
    join(hermes.home, `sessions/request_dump_${chat}_20260101_010101_123456.json`),
    JSON.stringify(dump, null, 2),
  );

  const { findings } = await daemon.status();
  expect(findings[0]).toMatchObject({ code: 'model_failing', message: expect.stringMatching(/Connection error\.$/) });
  expect(JSON.stringify(findings)).not.toContain(chat);
  expect((await daemon.ask('logs')).result.lines).toContain(failure);
  appendFileSync(
    join(hermes.home, 'logs/agent.log'),
    `${stamp()} INFO agent.conversation_loop: API call #1: model=m\n`,
  );
  expect(codesOf(await daemon.status())).not.toContain('model_failing');
});

test('a restart that would be refused is not the next step', async () => {
  const { user, home, bin, configFile } = await hermesHome();
  writeConfig(user, { gateway: { bin } });
  writeFileSync(join(home, 'gateway.pid'), '{"pid": 1, "start_time": -1}');
  writeFileSync(configFile, 'a: [');
  const [dead, invalid] = (await once(user, { command: 'status' })).reply.result.findings;
  expect([dead.code, invalid.code, dead.next_step]).toEqual([
    'gateway_dead',
    'config_invalid',
    'First mend config_invalid, below.',
  ]);
  expect([dead.blocks_restart, invalid.blocks_restart]).toEqual([undefined, true]);
});
