import { expect, test, type TestContext } from 'vitest';
import { startNats } from '../support/nats.ts';
import { eventually } from '../support/scratch.ts';
import { practiceHome, QUICK_GATEWAY } from './support/gateway.ts';
import { machine, type Machine } from './support/machine.ts';

const UNIT = 'hermes-gateway';

async function healed(context: TestContext, settings = '') {
  const [box, nats] = await Promise.all([machine(context), startNats()]);
  const pid = await (await practiceHome(box)).startUnit(UNIT, settings);
  const watch = 'watch: { every: 200ms, failures: 3, heal: true }';
  await box.write(
    '.config/agent-cpr/config.yaml',
    `name: rune\nnats: { servers: [${nats.url}] }\n${QUICK_GATEWAY}${watch}`,
  );
  await box.sh(`${box.cprCommand} install`);
  const beats = (await nats.client()).subscribe('mesh.beat.rune')[Symbol.asyncIterator]();
  /** Waits until that many heartbeats in a row have carried this state. */
  const staysAt = async (state: string, count: number) => {
    for (let seen = 0; seen < count;) seen = (await beats.next()).value.json().gateway?.state === state ? seen + 1 : 0;
  };
  await staysAt('running', 1);
  return { box, pid, staysAt };
}

async function expectBack(box: Machine, oldPid: number, restarts: number) {
  await eventually(async () => {
    const { gateway, restarts: budget, last_repair } = (await box.cpr('status rune')).result;
    expect(gateway).toMatchObject({ state: 'running', pid: await box.pidOf(UNIT) });
    expect(gateway.pid).not.toBe(oldPid);
    expect([budget.used, last_repair?.outcome]).toEqual([restarts, restarts ? 'ok' : undefined]);
  }, 60_000);
}

test('a killed gateway is left to systemd', async (context) => {
  const { box, pid } = await healed(context, 'RestartSec=3');
  await box.sh(`kill -KILL ${pid}`);
  await expectBack(box, pid, 0);
  expect(await box.show(UNIT, 'NRestarts')).toBe('1');
});

test('a frozen gateway is restarted through its unit', async (context) => {
  const { box, pid } = await healed(context);
  await box.sh(`kill -STOP ${pid}`);
  await expectBack(box, pid, 1);
});

test('a gateway that was stopped with systemctl stays down', async (context) => {
  const { box, staysAt } = await healed(context);
  await box.systemctl(`stop ${UNIT}`);
  await staysAt('stopped', 10);
  expect((await box.cpr('status rune')).result.restarts.used).toBe(0);
  expect(await box.pidOf(UNIT)).toBe(0);
});

test('a unit that systemd has given up on is started again', async (context) => {
  const { box, staysAt } = await healed(context, '[Unit]\nStartLimitIntervalSec=1h\nStartLimitBurst=1');
  // The install's daemon-reload may have reset the count of starts, so the one that is allowed is spent here.
  await box.systemctl(`stop ${UNIT}`);
  await staysAt('stopped', 1);
  await box.sh(`systemctl --user reset-failed; systemctl --user start ${UNIT}`);
  await staysAt('running', 1);
  const pid = await box.pidOf(UNIT);
  await box.sh(`kill -KILL ${pid}`);
  await expectBack(box, pid, 1);
});
