import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { VERSION } from '@agent-cpr/protocol';
import { expect, test, type TestContext } from 'vitest';
import { eventually, freePort } from '../support/scratch.ts';
import { practiceHome } from './support/gateway.ts';
import { machine, type Machine } from './support/machine.ts';
import { release } from './support/releases.ts';

const LATER = '99.0.0';
const FOLDER = '.config/agent-cpr';
const [SERVER, DAEMON, WORKER] = ['agent-cpr-nats.service', 'agent-cpr.service', 'agent-cpr-worker.service'];
const SERVICES = [DAEMON, 'agent-cpr-orchestrator.service', WORKER];

async function initialised(context: TestContext) {
  const [box, port] = await Promise.all([machine(context), freePort()]);
  await box.sh(`${box.cprCommand} init --name rune --port ${port}`);
  return box;
}

const pidsOf = (box: Machine, units: string[]) => Promise.all(units.map(box.pidOf));
const unitChecks = async (cpr: Machine['cpr']) =>
  (await cpr('doctor')).checks.filter(({ check }: { check: string }) => check === 'units');

/** What the unit's present process logged at its start. */
async function expectLogged(box: Machine, unit: string, version: string) {
  const log = `journalctl --user-unit ${unit} _PID=${await box.pidOf(unit)} --output cat`;
  await eventually(async () => expect(await box.sh(log)).toContain(`"version":"${version}"`));
}

async function expectVersion(box: Machine, cpr: Machine['cpr'], version: string) {
  for (const unit of SERVICES) await expectLogged(box, unit, version);
  expect((await cpr('ping rune')).result.version).toBe(version);
  expect(await cpr('cron status')).toMatchObject({ will_fire: true });
  expect(await unitChecks(cpr)).toMatchObject([{ status: 'ok' }]);
}

test('in place, one command moves every service forward, and back, with the jobs and their history', async (context) => {
  const box = await initialised(context);
  const [earlier, later] = [release(box, VERSION), release(box, LATER)];
  await box.sh(
    `echo 'bridge: { backend: { command: cat } }\nweb: { port: ${await freePort()} }' >>${FOLDER}/config.yaml`,
  );
  const services = [...SERVICES, 'agent-cpr-bridge.service', 'agent-cpr-web.service'];
  expect((await box.cpr('upgrade')).error.message).toContain('none to upgrade');
  expect(await box.cpr('install')).toMatchObject({ version: VERSION, previous: null });
  await box.cpr(`cron add hello --schedule "every 1h" --script 'echo hello'`);
  await box.sh(`${box.cprCommand} cron run hello --wait`);
  const server = await box.pidOf(SERVER);

  later.installInPlace();
  expect((await unitChecks(box.cpr)).map(({ message }: { message: string }) => message)).toEqual(
    services.map((name) => `${name} runs other code than is installed.`),
  );
  const upgraded = await box.sh(`${box.cprCommand} upgrade 2>&1`);
  expect(upgraded).toContain(`Upgraded from agent-cpr ${VERSION} to ${LATER}.`);
  expect(upgraded).not.toContain('warning');
  await expectVersion(box, box.cpr, LATER);
  await box.sh(`${box.cprCommand} cron run hello --wait`);

  earlier.installInPlace();
  expect(await box.sh(`${box.cprCommand} install`)).toContain(`Went back from agent-cpr ${LATER} to ${VERSION}.`);
  await expectVersion(box, box.cpr, VERSION);
  expect(await box.cpr('cron runs hello')).toMatchObject([{ outcome: 'ok' }, { outcome: 'ok' }]);
  expect(await box.pidOf(SERVER)).toBe(server);

  // Two builds from git have the same number.
  earlier.installInPlace();
  expect(await unitChecks(box.cpr)).toHaveLength(services.length);
  expect((await box.cpr('install')).previous).toEqual({ version: VERSION, folder: box.root });
  expect((await box.cpr('install')).previous).toBeNull();
});

test('at another path, the links and the plugin follow, and the earlier package can go', async (context) => {
  const box = await initialised(context);
  const later = release(box, LATER);
  const { home, startUnit } = await practiceHome(box);
  const gateway = await startUnit();
  await box.sh(`for words in install link 'link elsewhere' hermes-plugin; do ${box.cprCommand} $words; done`);
  renameSync(box.root, `${box.root}.gone`);

  const installed = await later.cpr('install');
  expect(installed).toMatchObject({ version: LATER, previous: { version: VERSION, folder: box.root }, warnings: [] });
  expect(installed.renewed).toHaveLength(5);
  await expectVersion(box, later.cpr, LATER);
  expect(await box.sh('.local/bin/a2a --version')).toContain(LATER);
  expect(await box.sh(`${later.command} link elsewhere; elsewhere/a2a --version`)).toContain(`a2a v${LATER}`);
  expect(JSON.parse(readFileSync(join(home, 'plugins/agent-cpr/command.json'), 'utf8'))).toEqual([
    ...[box.node, join(later.root, 'bin/cpr.cjs')],
    ...['--config', join(box.home, FOLDER, 'config.yaml'), 'peers'],
  ]);
  expect(await box.pidOf('hermes-gateway')).toBe(gateway);
});

test('an upgrade waits for a run, ends one that outlasts the wait, and names a service that stays behind', async (context) => {
  const box = await initialised(context);
  const later = release(box, LATER);
  await box.cpr('install');
  const script = `touch ${box.home}/began; until rm ${box.home}/go; do sleep 0.1; done`;
  await box.cpr(`cron add slow --schedule "every 1h" --script '${script}'`);
  const start = async () => {
    await box.cpr('cron run slow');
    await eventually(() => box.sh('rm began'));
  };

  await start();
  const waiting = box.sh(`${later.command} install --wait 5m --json 2>said`);
  await eventually(() => box.sh('grep "Waiting up to .* 1 run" said'), 120_000);
  await box.sh('touch go');
  expect(JSON.parse(await waiting).warnings).toEqual([]);
  expect(await box.cpr('cron runs slow')).toMatchObject([{ outcome: 'ok' }]);

  await start();
  const command = (await box.sh(`grep ^ExecStart= ${box.units}/${DAEMON}`)).trim();
  await box.write(`${box.units}/${DAEMON}.d/pinned.conf`, `[Service]\nExecStart=\n${command}\n`);
  expect((await box.cpr('install --wait 0s')).warnings).toEqual([
    'The worker was stopped with 1 run in progress.',
    expect.stringContaining(`${DAEMON} still runs other code, from ${later.root}.`),
  ]);
  expect(await box.sh(`${box.cprCommand} cron runs slow`)).toContain('The worker was stopped');
});

test("going back refuses what it cannot read, loses none of it, and removes a later version's unit", async (context) => {
  const box = await initialised(context);
  const later = release(box, LATER);
  await later.cpr('install');
  const extra = 'agent-cpr-novel.service';
  const unit = `# Written by \`cpr install\`: systemctl --user edit agent-cpr-novel\n[Service]\nExecStart=/bin/sleep 1000\n[Install]\nWantedBy=agent-cpr.target\n`;
  await box.write(`${box.units}/${extra}`, unit);
  await box.write(`${box.units}/${extra}.env`, 'NATS_TOKEN=FAKESECRET\n');
  await box.write(`${box.units}/agent-cpr-mine.service`, unit);
  await box.systemctl(`enable --now ${extra}`);
  const pids = await pidsOf(box, [...SERVICES, extra]);
  const refusal = async (file: string, edit: string) => {
    await box.sh(`cp ${file} saved; sed -i '${edit}' ${file}; cp ${file} edited`);
    const { error } = await box.cpr('install');
    await box.sh(`cmp ${file} edited; cp saved ${file}`);
    return error;
  };

  expect(await refusal(`${FOLDER}/config.yaml`, '$a novelty: true')).toMatchObject({
    message: expect.stringContaining('novelty'),
    next_step: expect.stringContaining(`may not know all that ${LATER} takes`),
  });
  expect((await refusal(`${FOLDER}/mesh.json`, 's/"format": 1/"format": 2/')).message).toContain('newer agent-cpr');
  expect(await pidsOf(box, [...SERVICES, extra])).toEqual(pids);

  // Only the later worker can start here, as with a journal of a later format. Its permissions must return with it.
  const bundle = join(box.root, 'dist/worker.cjs');
  renameSync(bundle, `${bundle}.away`);
  const grant = 's/"mesh.call.team-status.operator",/&"mesh.call.novel.operator",/';
  expect((await refusal(`${FOLDER}/nats-server.conf`, grant)).message).toMatch(/new worker did not answer.*is back/);
  for (const unit of SERVICES) await expectLogged(box, unit, LATER);
  renameSync(`${bundle}.away`, bundle);

  expect(await unitChecks(box.cpr)).toContainEqual(
    expect.objectContaining({ message: `${extra} is no longer needed.` }),
  );
  expect((await box.cpr('install')).units).toContainEqual({ name: extra, action: 'removed' });
  expect(readdirSync(box.units).filter((name) => /novel|mine/.test(name))).toEqual(['agent-cpr-mine.service']);
  expect((await box.attempt(`kill -0 ${pids.at(-1)}`)).ok).toBe(false);
  await expectVersion(box, box.cpr, VERSION);
});
