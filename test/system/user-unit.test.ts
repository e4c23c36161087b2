import { expect, test, type TestContext } from 'vitest';
import { startNats } from '../support/nats.ts';
import { eventually } from '../support/scratch.ts';
import { gatewayOf, practiceHome, QUICK_GATEWAY, repair, sessionIds } from './support/gateway.ts';
import { machine, type Machine } from './support/machine.ts';

const UNIT = 'hermes-gateway';

async function installDaemon(box: Machine, config = QUICK_GATEWAY, flags = '') {
  const { url } = await startNats();
  await box.write('.config/agent-cpr/config.yaml', `name: rune\nnats: { servers: [${url}] }\n${config}`);
  await box.sh(`${box.cprCommand} install ${flags}`);
}

async function agent(context: TestContext) {
  const box = await machine(context);
  const hermes = await practiceHome(box);
  await installDaemon(box);
  return { box, hermes };
}

async function expectRestart(box: Machine, oldPid: number | null, unit = UNIT) {
  const result = await repair(box, 'restart-gateway rune --confirm');
  expect(result).toMatchObject({ old_pid: oldPid, new_pid: await box.pidOf(unit) });
  expect(result.new_pid).not.toBe(oldPid);
  expect(await gatewayOf(box)).toMatchObject({ state: 'running', pid: result.new_pid });
  return result.new_pid;
}

test('a gateway is restarted through its unit, healthy or frozen', async (context) => {
  const { box, hermes } = await agent(context);
  const pid = await expectRestart(box, await hermes.startUnit());
  await box.sh(`kill -STOP ${pid}`);
  expect(await gatewayOf(box)).toMatchObject({ state: 'unresponsive', unit: expect.stringContaining(UNIT) });
  await expectRestart(box, pid);
});

test("one that ignores SIGTERM is killed after stop_grace, long before the unit's own time-out", async (context) => {
  const { box, hermes } = await agent(context);
  hermes.setFault('ignore_sigterm', true);
  await expectRestart(box, await hermes.startUnit());
  expect(await box.sh(`journalctl --user-unit ${UNIT}`)).not.toContain('timed out');
});

test('a unit that hit its start limit reads as dead, and is started once the fault is gone', async (context) => {
  const { box, hermes } = await agent(context);
  const pid = await hermes.startUnit(UNIT, 'RestartSec=50ms\n[Unit]\nStartLimitIntervalSec=1h\nStartLimitBurst=2');
  hermes.setFault('exit_at_start', true);
  await box.sh(`kill -KILL ${pid}`);
  await eventually(async () => expect(await box.show(UNIT, 'ActiveState')).toBe('failed'));
  expect((await gatewayOf(box)).state).toBe('dead');
  expect((await box.cpr('restart-gateway rune --confirm')).error.log.join()).toContain('a practice fault');
  await eventually(async () => expect(await box.show(UNIT, 'ActiveState')).toBe('failed'));
  expect((await gatewayOf(box)).state).toBe('dead');
  hermes.setFault('exit_at_start', false);
  await expectRestart(box, null);
});

test('kill-session leaves a running unit running, and one stopped on purpose down', async (context) => {
  const { box, hermes } = await agent(context);
  const pid = await hermes.startUnit();
  const [first, second, ...others] = await sessionIds(box);
  await repair(box, `kill-session rune ${first}`);
  expect(await gatewayOf(box)).toMatchObject({ state: 'running', pid: await box.pidOf(UNIT) });
  expect(await box.pidOf(UNIT)).not.toBe(pid);

  await box.systemctl(`stop ${UNIT}`);
  expect((await gatewayOf(box)).state).toBe('stopped');
  await repair(box, `kill-session rune ${second}`);
  expect((await gatewayOf(box)).state).toBe('stopped');
  expect(await box.pidOf(UNIT)).toBe(0);
  expect(await sessionIds(box)).toEqual(others);
});

test('kill-session ends a crash loop on that session', async (context) => {
  const { box, hermes } = await agent(context);
  const pid = await hermes.startUnit();
  const [id] = await sessionIds(box);
  hermes.setFault('crash_on_session', id);
  await box.sh(`kill -KILL ${pid}`);
  await eventually(async () => expect(Number(await box.show(UNIT, 'NRestarts'))).toBeGreaterThan(1));
  await repair(box, `kill-session rune ${id}`);
  expect(await gatewayOf(box)).toMatchObject({ state: 'running', pid: await box.pidOf(UNIT) });
});

test("a profile is started through its own unit, and the main home's is left alone", async (context) => {
  const box = await machine(context);
  const mainPid = await (await practiceHome(box)).startUnit();
  const profile = await practiceHome(box, '.hermes/profiles/work');
  await profile.startUnit(`${UNIT}-work`);
  await box.systemctl(`stop ${UNIT}-work`);
  await installDaemon(box, QUICK_GATEWAY, `--hermes-home ${profile.home}`);
  await expectRestart(box, null, `${UNIT}-work`);
  expect(await box.pidOf(UNIT)).toBe(mainPid);
});

test('a unit of the usual name that serves another home is left alone', async (context) => {
  const box = await machine(context);
  const otherPid = await (await practiceHome(box, 'other')).startUnit();
  const { home } = await practiceHome(box);
  await installDaemon(box, `gateway: { bin: ${home}/bin/hermes, stable_for: 300ms }`);
  const { new_pid } = await repair(box, 'restart-gateway rune --confirm');
  expect(await gatewayOf(box)).toMatchObject({ state: 'running', pid: new_pid, unit: null });
  expect(await box.pidOf(UNIT)).toBe(otherPid);
});

test('any other program with a unit has status, restart and logs', async (context) => {
  const box = await machine(context);
  await box.write(
    `${box.units}/bot.service`,
    `[Service]\nExecStart=/bin/sh -c 'echo the bot is up; exec sleep 1000'\n`,
  );
  await installDaemon(box, 'gateway: { kind: service, unit: bot, stable_for: 300ms }');
  expect((await gatewayOf(box)).state).toBe('stopped');
  const pid = await expectRestart(box, await expectRestart(box, null, 'bot'), 'bot');
  await eventually(async () => expect((await box.cpr('logs rune')).result.lines).toContain('the bot is up'));
  await box.sh(`kill -KILL ${pid}`);
  await eventually(async () => expect((await gatewayOf(box)).state).toBe('dead'));
});
