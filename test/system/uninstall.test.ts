import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { eventually, freePort } from '../support/scratch.ts';
import { gatewayOf, practiceHome, repair, sessionIds } from './support/gateway.ts';
import { machine, type Machine } from './support/machine.ts';

const FOLDER = '.config/agent-cpr';
const STATE = '.local/state/agent-cpr';

async function initialised(context: TestContext, env = '') {
  const [box, port] = await Promise.all([machine(context), freePort()]);
  await box.sh(`${env} ${box.cprCommand} init --name rune --port ${port}`);
  return box;
}

/** Every living process that has a command line, but for the listing's own. */
async function processes(box: Machine) {
  const listing = await box.sh(
    `for p in /proc/[0-9]*; do [ $p = /proc/$$ ] || ! grep -qas . $p/cmdline || echo $p; done`,
  );
  return listing.split('\n').map((path) => Number(path.slice('/proc/'.length)));
}

test('nothing is left but the gateway, not even a run that escaped its dead worker, and the data is kept', async (context) => {
  const box = await initialised(context);
  const { home } = await practiceHome(box);
  const before = await processes(box);
  await box.sh(`PATH=${home}/bin:$PATH ${box.cprCommand} install`);
  const { new_pid: gateway } = await repair(box, 'restart-gateway rune --confirm');
  const escape = `XDG_RUNTIME_DIR=/run/user/$(id -u) systemd-run --user --scope sh -c "touch ${box.home}/began; exec sleep 600"`;
  await box.cpr(`cron add slow --schedule "every 1h" --script 'setsid sleep 600 & ${escape}'`);
  await box.cpr('cron run slow');
  await eventually(() => box.sh('rm began'));
  await box.write(`${box.units}/agent-cpr-worker.service.d/rude.conf`, '[Service]\nKillSignal=SIGKILL\n');

  const said = await box.sh(`${box.cprCommand} uninstall 2>&1`);
  expect(said).toContain('No service, run or repair of agent-cpr is left.');
  expect(said).toMatch(/The worker was stopped with 1 run in progress[^]*cron output TEAM/);
  expect(said).toContain(join(box.home, STATE));
  expect((await processes(box)).filter((pid) => !before.includes(pid))).toEqual([gateway]);

  await box.cpr('install');
  expect(await box.sh(`${box.cprCommand} cron runs slow`)).toContain('lost');
});

test('a repair that has outlived its daemon is finished first', async (context) => {
  const box = await initialised(context);
  const { home, setFault } = await practiceHome(box);
  await box.sh(`PATH=${home}/bin:$PATH ${box.cprCommand} install`);
  setFault('ignore_sigterm', true);
  await repair(box, 'restart-gateway rune --confirm');
  const { pid: stubborn } = await gatewayOf(box);
  const [session] = await sessionIds(box);
  await box.cpr(`kill-session rune ${session} --timeout 1s`);
  await eventually(() => box.sh(`test -e ${STATE}/agents/rune/repair.json`));
  await box.systemctl('kill -s KILL agent-cpr.service');
  await box.systemctl('stop agent-cpr.service');

  const uninstalling = box.cpr('uninstall');
  await eventually(() => expect(readdirSync(box.units)).toEqual([]), 120_000);
  await box.sh(`test -e ${STATE}/agents/rune/repair.json; kill -KILL ${stubborn}`);
  expect(await uninstalling).toMatchObject({ ok: true, still_running: [], warnings: [] });
  await box.sh(
    `test ! -e ${STATE}/agents/rune/repair.json; grep -qa gateway /proc/$(grep -o '[0-9]*' ${home}/gateway.pid | head -1)/cmdline`,
  );
});

test("a `cpr up` of the same state is stopped, another's is not, and a unit of the user's own is reported", async (context) => {
  const box = await initialised(context);
  const background = (words: string, log: string) => box.sh(`${words} >${log} 2>&1 </dev/null & echo $!`);
  const own = Number(await background(`${box.cprCommand} up --only nats,worker`, 'own'));
  const other = await background(
    `CPR_HOME=second ${box.cprCommand} up --only nats --port ${await freePort()}`,
    'other',
  );
  await box.sh(`systemd-run --user --unit=mine ${box.program('bin/agent-cpr.cjs').replace('$', '$$$$')} clomp`);
  await eventually(() => box.sh('grep ^ready own && grep ^ready other'), 120_000);

  const mine = { program: 'agent-cpr', unit: 'mine.service', pid: await box.pidOf('mine') };
  expect(await box.cpr('uninstall')).toMatchObject({
    ok: false,
    stopped: [{ program: 'cpr up', pid: own }],
    still_running: [mine],
  });
  await box.sh(`kill -0 ${other}`);
  expect((await box.cpr('uninstall --purge --confirm')).error.next_step).toContain('Stop mine.service');
  expect(existsSync(join(box.home, FOLDER, 'keys/rune.nk'))).toBe(true);
});

test('a purge shows its plan, refuses after an adoption, and then leaves the home as it found it', async (context) => {
  const box = await initialised(context);
  await box.sh(`for words in install link 'cron list'; do ${box.cprCommand} $words; done`);
  await box.write(`${FOLDER}/my-jobs.yaml`, 'jobs: []\n');
  const daemon = await box.pidOf('agent-cpr');
  const plan = await box.cpr('uninstall --purge');
  expect(plan).toMatchObject({ error: { code: 'confirm_required' }, keep: [join(box.home, FOLDER, 'my-jobs.yaml')] });
  expect(await box.attempt(`CPR_HOME=other ${box.cprCommand} uninstall --purge --confirm`)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('names other data'),
  });
  await box.write(`${STATE}/adoption.json`, '{}');
  expect((await box.cpr('uninstall --purge --confirm')).error.next_step).toContain('cpr adopt --undo');
  expect(await box.pidOf('agent-cpr')).toBe(daemon);
  expect(await box.sh(`${box.cprCommand} uninstall 2>&1`)).toMatch(/warning: .* paused in Hermes.* adopt --undo/);

  await box.sh(`rm ${STATE}/adoption.json; ${box.cprCommand} install`);
  expect(await box.cpr('uninstall --purge --confirm')).toMatchObject({ removed: true, deleted: plan.delete });
  expect(await box.sh('find . ! -type d')).toBe(`./${FOLDER}/my-jobs.yaml`);
});

test('a purge follows the units to their CPR_HOME, and spares what else is in it', async (context) => {
  const box = await initialised(context, 'CPR_HOME=shared');
  await box.sh(`CPR_HOME=shared ${box.cprCommand} install`);
  await box.cpr(`cron add hello --schedule "every 1h" --script date --config shared/config.yaml`);
  const others = ['./shared/.env', './shared/keys/id_ed25519', './shared/state/terraform.tfstate'];
  for (const path of others) await box.write(path, 'theirs=1');
  expect(await box.cpr('uninstall --purge --confirm')).toMatchObject({ ok: true });
  expect((await box.sh('find . ! -type d | LC_ALL=C sort')).trim().split('\n')).toEqual(others);
});
