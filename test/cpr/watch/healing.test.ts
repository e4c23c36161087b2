import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commands } from '@agent-cpr/protocol';
import { describe, expect, test } from 'vitest';
import { awaitBeats, codesOf, patient, recordedEvents, startDaemon } from '../../support/daemon.ts';
import type { HermesHome } from '../../support/hermes.ts';
import { pager } from '../../support/pager.ts';
import { eventually } from '../../support/scratch.ts';

type Options = NonNullable<Parameters<typeof patient>[0]>;

async function watched({ watch = {}, ...options }: Options & { watch?: object } = {}) {
  const phone = await pager();
  const setup = await patient({
    ...options,
    config: { ...phone.config, watch: { every: '100ms', heal: true, grace: '1h', ...watch } },
  });
  const quietFor = (checks: number) => awaitBeats(setup.daemon.connection, 'rune', checks);
  if (setup.first) await setup.daemon.printed('The gateway is running');
  return { ...setup, phone, quietFor };
}

const replaced = (hermes: HermesHome, oldPid: number) =>
  eventually(() =>
    expect(hermes.state()).toMatchObject({ gateway_state: 'running', pid: expect.toSatisfy((pid) => pid !== oldPid) }),
  );

const editState = (hermes: HermesHome, change: object) =>
  writeFileSync(join(hermes.home, 'gateway_state.json'), JSON.stringify({ ...hermes.state(), ...change }));

test.for([
  ['SIGKILL', 'dead'],
  ['SIGSTOP', 'unresponsive'],
] as const)(
  'after %s the gateway is healed while NATS is down, with one alert and one all-clear',
  async ([signal, state]) => {
    const { user, nats, hermes, first, phone } = await watched();
    await nats.stop();
    first.child.kill(signal);
    await replaced(hermes, first.pid);
    await phone.expectStages('gateway opened', 'gateway cleared');
    expect(phone.alerts).toMatchObject([
      { title: expect.stringContaining(`is ${state}`), severity: 'critical' },
      {
        text: expect.stringContaining("Fixed by rune's own daemon"),
        severity: 'resolved',
        incident: phone.alerts[0].incident,
      },
    ]);
    expect(recordedEvents(user)).toContainEqual(
      expect.objectContaining({ command: 'restart-gateway', sender: 'rune (healing)', outcome: 'ok' }),
    );
  },
);

test('without heal it only reports, and the all-clear names who fixed it, even from a new daemon', async () => {
  const { user, nats, daemon, first, phone, quietFor } = await watched({ watch: { heal: false } });
  first.child.kill('SIGKILL');
  await phone.expectStages('gateway opened');
  await eventually(() => expect(recordedEvents(user).at(-1)).toMatchObject({ kind: 'alert', outcome: 'delivered' }));
  daemon.child.kill('SIGTERM');
  await daemon.ended;
  const again = await startDaemon(user, nats);
  await quietFor(8);
  expect((await again.status()).gateway.state).toBe('dead');
  await again.ask('restart-gateway', { confirm: true });
  await phone.expectStages('gateway opened', 'gateway cleared');
  expect(phone.alerts[1].text).toContain('Fixed by unproven, with restart-gateway');
});

describe('is left alone', () => {
  test('when stopped on purpose, while it starts, and on hold until released', async () => {
    const { hermes, daemon, first, phone, quietFor } = await watched();
    first.child.kill('SIGINT');
    await daemon.printed('The gateway is stopped');
    hermes.setFaults({ start_delay_ms: 1000 });
    const second = await hermes.start();
    await daemon.ask('hold');
    second.child.kill('SIGKILL');
    await quietFor(8);
    expect(await daemon.status()).toMatchObject({ gateway: { state: 'dead' }, restarts: { used: 0 } });
    expect(phone.alerts).toEqual([]);
    await daemon.ask('release');
    await replaced(hermes, second.pid);
  });

  test('while a long turn keeps it from answering, but not for ever', async () => {
    const { user, hermes, daemon, first, quietFor } = await watched({
      gateway: { probe: 'test ! -e "$HERMES_HOME/deaf"' },
    });
    editState(hermes, { active_agents: 1 });
    writeFileSync(join(hermes.home, 'deaf'), '');
    await daemon.printed('gateway.probe exited with status 1');
    await quietFor(10);
    expect((await daemon.status()).restarts.used).toBe(0);
    writeFileSync(
      user.configFile,
      readFileSync(user.configFile, 'utf8').replace('heal: true', 'heal: true\n  long_turn: 200ms'),
    );
    daemon.child.kill('SIGHUP');
    await first.ended;
  });

  test('when its token was refused, until it has a new one', async () => {
    const { hermes, daemon, first, phone, quietFor } = await watched();
    await daemon.ask('hold');
    first.child.kill('SIGKILL');
    await first.ended;
    editState(hermes, { gateway_state: 'startup_failed', exit_reason: 'telegram: Unauthorized' });
    await quietFor(3);
    await daemon.ask('release');
    await phone.expectStages('gateway opened');
    await quietFor(5);
    expect(phone.alerts[0].text).toContain('Next: Give the gateway a new token');
    expect((await daemon.status()).restarts.used).toBe(0);
    appendFileSync(join(hermes.home, '.env'), 'TELEGRAM_BOT_TOKEN=1:FAKESECRET-new\n');
    await replaced(hermes, first.pid);
  });

  test('when only a platform is down, which is reported', async () => {
    const { daemon, phone, quietFor, hermes } = await watched();
    editState(hermes, {
      platforms: { ...hermes.state().platforms, telegram: { state: 'fatal', error_message: 'kicked' } },
    });
    await phone.expectStages('gateway opened');
    await quietFor(5);
    expect(phone.alerts).toMatchObject([
      { severity: 'warning', text: expect.stringContaining('telegram is fatal: kicked') },
    ]);
    expect((await daemon.status()).restarts.used).toBe(0);
  });
});

test('a crash loop ends at the budget, with one call for a person', async () => {
  const { hermes, daemon, first, phone, quietFor } = await watched({ watch: { restarts: 2 } });
  hermes.setFaults({ exit_at_start: true });
  first.child.kill('SIGKILL');
  await phone.expectStages('gateway opened', 'gateway escalated');
  await quietFor(10);
  expect(phone.alerts).toHaveLength(2);
  expect(phone.alerts[1]).toMatchObject({
    title: expect.stringContaining('needs a person'),
    text: expect.stringMatching(/did not come back[^]*budget/),
  });
  expect((await daemon.status()).restarts.used).toBe(2);
});

describe('the last good config', () => {
  async function proven(watch: object) {
    const setup = await watched({ watch });
    await eventually(() =>
      expect(existsSync(join(setup.user.env.CPR_HOME, 'state/agents/rune/last-good/manifest.json'))).toBe(true),
    );
    return { ...setup, good: setup.hermes.read('config.yaml') };
  }

  test('is offered with a redacted difference, and put back on request', async () => {
    const { hermes, daemon, first, phone, good } = await proven({ restarts: 1 });
    expect((await daemon.ask('rollback-config', { confirm: true })).error.code).toBe('not_found');
    hermes.setFaults({ exit_at_start: true });
    hermes.setConfig('model.default', 'other-model');
    hermes.setConfig('model.api_key', 'FAKESECRET-replacement');
    appendFileSync(join(hermes.home, '.env'), 'EXTRA=FAKESECRET-extra\n');
    const broken = hermes.read('config.yaml');
    first.child.kill('SIGKILL');
    await phone.expectStages('gateway opened', 'gateway escalated');
    expect(phone.alerts[1].text).toMatch(
      /model\.default went from "practice-model" to "other-model"\.\nmodel\.api_key was changed\.[^]*EXTRA in \.env was added[^]*cpr rollback-config rune --confirm/,
    );
    expect(codesOf(await daemon.status())).toContain('config_changed');
    expect(hermes.read('config.yaml')).toBe(broken);

    const result = commands['rollback-config'].result.parse(
      (await daemon.ask('rollback-config', { confirm: true })).result,
    );
    expect([hermes.read('config.yaml'), readFileSync(result.rejected[0], 'utf8'), result.new_pid]).toEqual([
      good,
      broken,
      hermes.state().pid,
    ]);
    await phone.expectStages('gateway opened', 'gateway escalated', 'gateway cleared');
    expect(JSON.stringify([phone.alerts, result])).not.toContain('FAKESECRET');
  });

  test('is put back by healing where that is turned on, but not while the gateway runs', async () => {
    const { hermes, first, phone, good, quietFor } = await proven({ rollback: true });
    appendFileSync(hermes.configFile, 'broken: [\n');
    await quietFor(5);
    expect(hermes.read('config.yaml')).not.toBe(good);
    first.child.kill('SIGKILL');
    await phone.expectStages('gateway opened', 'gateway cleared');
    expect([hermes.read('config.yaml'), phone.alerts[1].text]).toEqual([
      good,
      expect.stringContaining('with rollback-config'),
    ]);
  });
});

test('a restart that failed gets no credit when the gateway recovers later', async () => {
  const { hermes, phone } = await watched({
    gateway: { probe: 'test ! -e "$HERMES_HOME/deaf"', start_timeout: '5s' },
    watch: { restarts: 1 },
  });
  writeFileSync(join(hermes.home, 'deaf'), '');
  await phone.expectStages('gateway opened', 'gateway escalated');
  rmSync(join(hermes.home, 'deaf'));
  await phone.expectStages('gateway opened', 'gateway escalated', 'gateway cleared');
  expect(phone.alerts[2].text).toContain('Its restart-gateway had failed');
});
