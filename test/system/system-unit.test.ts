import { join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { quoteCommand } from '../../packages/setup/src/install/unit-syntax.ts';
import { needProgram } from '../support/programs.ts';
import { eventually } from '../support/scratch.ts';
import { gatewayOf, practiceHome, QUICK_GATEWAY, repair, sessionIds } from './support/gateway.ts';
import { machine, type Machine } from './support/machine.ts';

const UNIT = 'hermes-gateway';

/** A gateway that a system unit runs as nobody, and a daemon for it that runs as `daemonUser`. */
async function agent(context: TestContext, daemonUser: string, { ignoresSigterm = false } = {}) {
  const box = await machine(context, { scope: 'system' });
  const hermes = await practiceHome(box);
  hermes.setFault('ignore_sigterm', ignoresSigterm);
  const pid = await hermes.startUnit();
  await box.write('cpr/config.yaml', `name: rune\n${QUICK_GATEWAY}`);
  const service = (name: string, command: string[], settings = '') =>
    box.write(
      `${box.units}/${name}.service`,
      `[Unit]\nDefaultDependencies=no\n[Service]\nExecStart=${quoteCommand(command)}\n${settings}\n`,
      'root',
    );
  await service('nats', [needProgram(context, 'nats-server'), '--addr', '127.0.0.1']);
  const daemon = [box.node, join(box.root, 'bin/agent-cpr.cjs'), '--hermes-home', hermes.home];
  await service('agent-cpr', daemon, `User=${daemonUser}\nEnvironment=CPR_HOME=${box.home}/cpr`);
  await box.systemctl('start nats agent-cpr');
  await eventually(async () =>
    expect(await gatewayOf(box)).toMatchObject({ state: 'running', pid, unit: expect.stringContaining(UNIT) }),
  );
  return { box, hermes, pid };
}

async function expectReplaced(box: Machine, words: string) {
  const before = await box.pidOf(UNIT);
  await repair(box, words);
  expect(await box.pidOf(UNIT)).not.toBe(before);
  expect(await gatewayOf(box)).toMatchObject({ state: 'running', pid: await box.pidOf(UNIT) });
}

test("as root, it repairs through the unit and leaves no file of root's in the user's home", async (context) => {
  const { box, hermes } = await agent(context, 'root');
  await expectReplaced(box, 'restart-gateway rune --confirm');
  const [id, ...others] = await sessionIds(box);
  await expectReplaced(box, `kill-session rune ${id}`);
  expect(await sessionIds(box)).toEqual(others);
  await expectReplaced(box, `restore-session rune ${id}`);
  await box.systemctl(`stop ${UNIT}`);
  expect(await sessionIds(box)).toContain(id);
  expect(await box.sh(`find ${hermes.home} -user root`, { as: 'root' })).toBe('');
});

test('without rights, it signals the process and systemd respawns it, frozen or not', async (context) => {
  const { box } = await agent(context, 'nobody');
  await expectReplaced(box, 'restart-gateway rune --confirm');
  await box.sh(`kill -STOP ${await box.pidOf(UNIT)}`);
  await expectReplaced(box, 'restart-gateway rune --confirm');
  expect(await box.show(UNIT, 'NRestarts')).toBe('2');
});

test('without rights, kill-session is refused with a sudoers line, and works once that is added', async (context) => {
  const { box, pid } = await agent(context, 'nobody', { ignoresSigterm: true });
  const [id, ...others] = await sessionIds(box);
  const { error } = await box.cpr(`kill-session rune ${id}`);
  expect(await box.pidOf(UNIT)).toBe(pid);
  expect(await sessionIds(box)).toContain(id);

  const [line] = /nobody ALL=.*\.service/.exec(error.next_step)!;
  await box.write('/etc/sudoers.d/agent-cpr', `${line}\n`, 'root');
  await expectReplaced(box, `kill-session rune ${id}`);
  expect(await sessionIds(box)).toEqual(others);
  await box.systemctl(`kill --signal=STOP ${UNIT}`);
  await expectReplaced(box, 'restart-gateway rune --confirm');
  expect(await box.show(UNIT, 'NRestarts')).toBe('0');
});
