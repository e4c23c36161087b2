import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { needProgram } from '../support/programs.ts';
import { eventually, freePort } from '../support/scratch.ts';
import { machine, type Machine } from './support/machine.ts';

const [TARGET, SERVER, DAEMON] = ['agent-cpr.target', 'agent-cpr-nats.service', 'agent-cpr.service'];
const [ORCHESTRATOR, WORKER] = ['agent-cpr-orchestrator.service', 'agent-cpr-worker.service'];
const FOLDER = '.config/agent-cpr';

async function initialised(context: TestContext) {
  const [box, port] = await Promise.all([machine(context), freePort()]);
  await box.sh(`${box.cprCommand} init --name rune --port ${port}`);
  return { box, port };
}

const pids = (box: Machine) => Promise.all([box.pidOf(SERVER), box.pidOf(DAEMON)]);
const answers = (box: Machine) => eventually(async () => expect((await box.cpr('ping rune')).ok).toBe(true));
const actionsOf = ({ units }: { units: { action: string }[] }) => units.map(({ action }) => action);

test("install brings a running server's permissions up to date, and leaves it running", async (context) => {
  const { box } = await initialised(context);
  await box.cpr('install');
  const [server] = await pids(box);
  await box.sh(`sed -i 's/"mesh.call.team-status.operator",//' ~/${FOLDER}/nats-server.conf`);
  await box.systemctl(`reload ${SERVER}`);
  const teamStatus = () => box.attempt(`${box.cprCommand} team status`);
  await eventually(async () => expect((await teamStatus()).stderr).toContain('--update-permissions'));
  await box.cpr('install');
  expect((await teamStatus()).stdout).toContain('There is no team');
  expect(await box.pidOf(SERVER)).toBe(server);
});

test('init and install run both under the target, which stops, starts and reloads them', async (context) => {
  const { box } = await initialised(context);
  expect(await box.sh(`${box.cprCommand} install`)).toMatch(/agent-cpr-nats.service +installed[^]*answers a ping/);
  expect(await box.attempt(`systemd-analyze --user verify ${box.units}/${TARGET}`)).toMatchObject({ stderr: '' });
  expect(await box.show('default.target', 'Wants')).toContain(TARGET);
  const [server] = await pids(box);
  expect(actionsOf(await box.cpr('install'))).toEqual(['unchanged', 'unchanged', 'written', 'written', 'written']);
  const before = await pids(box);
  expect(before[0]).toBe(server);

  await box.systemctl(`reload ${TARGET}`);
  await eventually(async () => {
    expect(await box.sh(`journalctl --user-unit ${SERVER}`)).toContain('Reloaded server configuration');
    expect(await box.sh(`journalctl --user-unit ${DAEMON}`)).toContain('Reloaded the config');
  });
  expect(await pids(box)).toEqual(before);

  await box.systemctl(`stop ${SERVER}`);
  expect(await box.show(SERVER, 'ActiveState')).toBe('inactive');
  expect(await pids(box)).toEqual([0, before[1]]);
  await box.systemctl(`start ${SERVER}`);
  await answers(box);
  await box.systemctl(`stop ${TARGET}`);
  await eventually(async () => expect(await pids(box)).toEqual([0, 0]));
  await box.systemctl(`start ${TARGET}`);
  await answers(box);

  expect((await box.cpr('uninstall')).units).toHaveLength(5);
  expect(readdirSync(box.units)).toEqual([]);
  expect(await pids(box)).toEqual([0, 0]);
  expect(existsSync(join(box.home, FOLDER, 'keys/rune.nk'))).toBe(true);
});

test('the job units fire jobs with the PATH of the install, reload, come back, and end their runs', async (context) => {
  const { box } = await initialised(context);
  await box.sh(`mkdir -p .local/bin; printf '#!/bin/sh\\necho found\\n' >.local/bin/mine; chmod +x .local/bin/mine`);
  await box.sh(`${box.cprCommand} install`);
  expect(await box.cpr('cron status')).toMatchObject({
    will_fire: true,
    leader: { pid: await box.pidOf(ORCHESTRATOR) },
  });
  await box.cpr('cron add path --schedule "every 1h" --script mine');
  expect(await box.sh(`${box.cprCommand} cron run path --wait`)).toContain('found');

  await box.systemctl(`reload ${TARGET}`);
  for (const unit of [ORCHESTRATOR, WORKER]) {
    await eventually(async () =>
      expect(await box.sh(`journalctl --user-unit ${unit}`)).toContain('Reloaded the config'),
    );
    expect(await box.show(unit, 'OOMPolicy')).toBe('continue');
  }
  const killed = await box.pidOf(WORKER);
  await box.sh(`kill -KILL ${killed}`);
  await eventually(async () => expect(await box.pidOf(WORKER)).not.toBeOneOf([0, killed]));

  await box.cpr(`cron add slow --schedule "every 1h" --script 'setsid sleep 600 & echo $! >${box.home}/pid; wait'`);
  await box.cpr('cron run slow');
  const pid = (await eventually(() => box.sh('grep . pid'))).trim();
  await box.systemctl(`stop ${WORKER}`);
  expect(await box.sh(`kill -0 ${pid} 2>/dev/null || echo gone`)).toContain('gone');
  expect(await box.sh(`${box.cprCommand} cron runs slow`)).toContain('The worker was stopped');
  expect((await box.cpr('doctor')).checks).toContainEqual(
    expect.objectContaining({ check: 'jobs', status: 'failed', fix: `systemctl --user restart ${WORKER}` }),
  );
});

test('install restarts the server for a change that a reload cannot make', async (context) => {
  needProgram(context, 'openssl');
  const { box } = await initialised(context);
  await box.cpr('install');
  for (const flag of ['--guest', '--no-guest', '--tls']) {
    expect(await box.sh(`${box.cprCommand} init ${flag}`)).toContain('which restarts it');
    expect((await box.cpr('install')).units).toContainEqual({ name: SERVER, action: 'written' });
  }
  expect((await box.cpr('install')).units).toContainEqual({ name: SERVER, action: 'unchanged' });
});

test("an invited host gets in through the unit's server, and a revoked one is cut off", async (context) => {
  const { box } = await initialised(context);
  await box.sh(`${box.cprCommand} install`);
  const before = await pids(box);
  const { file } = await box.cpr('invite clomp');
  const asClomp = `CPR_HOME=clomp ${box.cprCommand}`;
  await box.sh(`${asClomp} join ${file}`);
  await eventually(() => box.sh(`${asClomp} ping rune`));
  await box.sh(`${box.cprCommand} revoke clomp`);
  expect((await box.attempt(`${asClomp} ping rune`)).stderr).toContain('refused the login');
  expect(await pids(box)).toEqual(before);
});

test('a taken port and a bad server config change nothing, and a failed daemon takes the server back', async (context) => {
  const { box, port } = await initialised(context);
  await box.sh(`systemd-run --user --unit=up --setenv=PATH ${box.cprCommand.replace('$', '$$$$')} up --only nats`);
  await eventually(async () => expect(await box.sh('journalctl --user-unit up')).toContain('ready'));
  expect((await box.cpr('install')).error.message).toContain(`Port ${port} is taken by a running \`cpr up\``);
  await box.systemctl('stop up');

  await box.sh(`cp ${FOLDER}/nats-server.conf good; echo 'lisen: 1' >>${FOLDER}/nats-server.conf`);
  expect((await box.cpr('install')).error.log.join()).toContain('lisen');
  await box.sh(`cp good ${FOLDER}/nats-server.conf`);

  await box.write(join(box.root, 'bin/agent-cpr.cjs'), 'process.exit(1)', 'root');
  expect((await box.cpr('install')).error.message).toMatch(/new daemon did not answer.*Nothing was installed/);
  expect(readdirSync(box.units)).toEqual([]);
  expect(await pids(box)).toEqual([0, 0]);
});

test('a name that was edited after init is said not to match its key', async (context) => {
  const { box } = await initialised(context);
  await box.sh(`sed -i 's/^name: rune/name: mink/' ~/${FOLDER}/config.yaml`);
  expect((await box.cpr('install --timeout 10s')).error).toMatchObject({
    message: expect.stringContaining('Its login is that of rune, and not of mink'),
    next_step: expect.stringContaining('Set name to rune'),
  });
});

test('a server from the cache outlives the cache, and its unit goes with its config', async (context) => {
  const { box } = await initialised(context);
  const cache = `${box.home}/.cache/agent-cpr/bin`;
  await box.sh(`mkdir -p ${cache}; cp ${needProgram(context, 'nats-server')} ${cache}`);
  await box.sh(`PATH=${cache}:$PATH ${box.cprCommand} install; rm -r .cache`);
  await box.systemctl(`restart ${SERVER}`);
  await answers(box);

  const script = join(box.root, 'bin/agent-cpr.cjs');
  const working = readFileSync(script, 'utf8');
  await box.sh(`mv ${FOLDER}/nats-server.conf .`);
  const server = await box.pidOf(SERVER);
  await box.write(script, 'process.exit(1)', 'root');
  expect((await box.cpr('install')).error.message).toContain('new daemon did not answer');
  expect(await box.pidOf(SERVER)).toBe(server);

  await box.write(script, working, 'root');
  expect(actionsOf(await box.cpr('install'))).toEqual(['unchanged', 'written', 'written', 'written', 'removed']);
  expect(await box.show(SERVER, 'LoadState')).toBe('not-found');
});

test("the doctor's fixes for units and modes work as typed", async (context) => {
  const { box } = await initialised(context);
  const verdictOf = async (name: string) =>
    (await box.cpr('doctor')).checks.find(({ check }: { check: string }) => check === name);
  const mend = async (name: string, problem: string) => {
    const { message, fix } = await verdictOf(name);
    expect(message).toContain(problem);
    await box.sh(fix);
    expect(await verdictOf(name)).toMatchObject({ status: 'ok' });
  };
  await mend('units', 'No unit is installed');
  expect(await box.sh(`${box.cprCommand} doctor`)).not.toContain(box.home);
  await box.sh(`chmod 644 ${FOLDER}/keys/rune.nk`);
  await mend('modes', 'mode 644');
  await box.systemctl(`stop ${SERVER}`);
  await mend('server', 'No NATS server answers');
  await box.systemctl(`disable ${TARGET}`);
  await mend('units', 'does not start at boot');
  await box.sh(`sed -i /WatchdogSec/d ${box.units}/${DAEMON}`);
  await mend('units', 'not what this installation would write');
  await box.sh(
    `sed -i 's|^ExecStart=[^ ]*|ExecStart=/gone/node|' ${box.units}/${DAEMON}; systemctl --user daemon-reload`,
  );
  await mend('units', 'cannot start without /gone/node');

  await box.write(join(box.root, 'node_modules/better-sqlite3/lib/index.js'), 'process.abort()', 'root');
  expect(await verdictOf('sqlite')).toMatchObject({ status: 'failed' });
});

test('a web block installs the page as a unit, which uninstall removes', async (context) => {
  const [{ box }, port] = await Promise.all([initialised(context), freePort()]);
  await box.sh(`echo 'web: { port: ${port} }' >>~/${FOLDER}/config.yaml`);
  expect(await box.sh(`${box.cprCommand} install`)).toMatch(/agent-cpr-web.service +installed/);
  const metrics = `fetch("http://127.0.0.1:${port}/metrics").then((reply) => reply.text()).then(console.log)`;
  await eventually(async () => expect(await box.sh(`${process.execPath} -e '${metrics}'`)).toContain('cpr_halted 0'));
  await box.cpr('uninstall');
  expect(readdirSync(box.units)).toEqual([]);
});

test('a bridge block installs the bridge as a unit that answers, which uninstall removes', async (context) => {
  const { box } = await initialised(context);
  await box.sh(`echo 'bridge: { backend: { command: tr a-z A-Z } }' >>~/${FOLDER}/config.yaml`);
  expect(await box.sh(`${box.cprCommand} install`)).toMatch(/agent-cpr-bridge.service +installed/);
  expect(await box.cpr('ask rune hello')).toMatchObject({
    state: 'completed',
    answer: expect.stringContaining('HELLO'),
  });
  await box.cpr('uninstall');
  expect(readdirSync(box.units)).toEqual([]);
});
