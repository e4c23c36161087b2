import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fromNow, hermesCron, hermesJob, jobsText, MINUTE_MS } from '../setup/adopt/support.ts';
import { jobMesh } from '../support/jobs.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { eventually, freePort, write } from '../support/scratch.ts';
import { machine, type Machine } from './support/machine.ts';

const UNIT = 'agent-cpr.service';

/** An account with one Hermes job that is due, and an older daemon on an open server. */
async function settled(box: Machine) {
  const [{ url }, due] = [await startNats(), fromNow(-30_000)];
  const unit = `[Service]\nExecStart=/bin/sh %h/agent-cpr.py rune --nats ${url}\n[Install]\nWantedBy=default.target\n`;
  await box.write('agent-cpr.py', 'exec sleep 1000');
  await box.write(`${box.units}/${UNIT}`, unit);
  await box.systemctl(`enable --now ${UNIT}`);
  await box.write('.hermes/scripts/note.sh', `echo "$CPR_SLOT" >>'${box.home}/ran'`);
  await box.write('.hermes/cron/jobs.json', jobsText([hermesJob('due', { next_run_at: due })]));
  await box.sh(': >ran');
  const job = () => JSON.parse(readFileSync(join(box.home, '.hermes/cron/jobs.json'), 'utf8')).jobs[0];
  const expectAsBefore = async () => {
    expect(await box.sh(`cat ${box.units}/${UNIT}`)).toBe(unit.trim());
    expect(await box.systemctl(`is-enabled ${UNIT}`)).toBe('enabled');
    await eventually(async () => expect(await box.sh(`cat /proc/${await box.pidOf(UNIT)}/comm`)).toBe('sleep'));
    expect(await box.sh('ps -eo args')).not.toMatch(/nats-server|\.cjs/);
    const runs = (await box.sh('cat ran')).split('\n').filter(Boolean);
    expect(runs).toEqual([due].slice(0, runs.length));
    expect([job().enabled, Date.parse(job().next_run_at)]).toEqual([
      true,
      Date.parse(due) + runs.length * 60 * MINUTE_MS,
    ]);
  };
  return { url, due, job, expectAsBefore };
}

const statesOf = ({ moves }) => moves.map(({ kind, state }) => `${kind} ${state}`);

test('the daemon moves on its own server, the jobs once there is a mesh, and all of it back', async (context) => {
  const box = await machine(context);
  const { url, due, job, expectAsBefore } = await settled(box);
  const first = await box.cpr('adopt --confirm');
  expect(statesOf(first)).toEqual(['services moved', 'jobs stays']);
  expect(first.moves[1].obstacle.next_step).toMatch(/cpr init --name rune --port \d+/);
  expect(await box.cpr(`ping rune --nats ${url}`)).toMatchObject({ ok: true });
  expect(job().enabled).toBe(true);

  await box.cpr(`init --name rune --port ${await freePort()}`);
  expect(await box.sh(`${box.cprCommand} adopt`)).toContain(`Bots that ask for rune at ${url} will get no answer.`);
  expect(statesOf(await box.cpr('adopt --confirm'))).toEqual(['services moved', 'services moved', 'jobs moved']);
  await eventually(async () => expect(await box.sh('cat ran')).toBe(due));
  expect([job().enabled, (await box.cpr('ping rune')).ok]).toEqual([false, true]);

  expect(statesOf(await box.cpr('adopt --undo'))).toEqual(['jobs undone', 'services undone', 'services undone']);
  await expectAsBefore();
});

test('after `cpr uninstall`, an install returns to the mesh, and an undo starts the services that it needs', async (context) => {
  const box = await machine(context);
  const { due, expectAsBefore } = await settled(box);
  await box.cpr(`init --name rune --port ${await freePort()}`);
  await box.cpr('adopt --confirm');
  await eventually(async () => expect(await box.sh('cat ran')).toBe(due));
  expect(await box.cpr('uninstall')).toMatchObject({ ok: true, adopted: true });
  await box.cpr('install');
  expect(await box.cpr('cron show due')).toMatchObject({ state: 'scheduled' });
  await box.cpr('uninstall');

  expect(statesOf(await box.cpr('adopt --undo'))).toEqual(['jobs undone', 'services undone']);
  await expectAsBefore();
});

test('an account with only Hermes jobs gets a mesh of its own', async (context) => {
  const box = await machine(context);
  await box.write('.hermes/cron/jobs.json', jobsText([hermesJob('later')]));
  const done = await box.cpr('adopt --confirm --name rune');
  expect(statesOf(done)).toEqual(['services moved', 'jobs moved']);
  expect(done.doctor.checks).toContainEqual(expect.objectContaining({ check: 'jobs', status: 'ok' }));
  expect(await box.cpr('cron show later')).toMatchObject({ host: 'rune', state: 'scheduled' });
  expect(statesOf(await box.cpr('adopt --undo'))).toEqual(['jobs undone', 'services undone']);
  expect(await box.sh('ps -eo args')).not.toMatch(/nats-server|\.cjs/);
});

test.for([
  ['once the move is written down', '[ -e .local/state/agent-cpr/adoption.json ]'],
  ['once the older unit is saved', `[ -e .config/systemd/user/${UNIT}.backup ]`],
  ["once the daemon's unit is ours", `grep -qs "cpr install" .config/systemd/user/${UNIT}`],
  ['once the job is paused in Hermes', 'grep -qs Moved .hermes/cron/jobs.json'],
])('killed %s, the move can be undone, or finished', async ([, condition], context) => {
  const box = await machine(context);
  const { due, expectAsBefore } = await settled(box);
  await box.cpr(`init --name rune --port ${await freePort()}`);
  const kill = () =>
    box.sh(
      `${box.cprCommand} adopt --confirm >/dev/null 2>&1 & until ${condition}; do kill -0 $!; sleep 0.01; done; kill -9 $!; wait`,
    );
  await kill();
  expect(await box.cpr('adopt --undo')).toMatchObject({ ok: true });
  await expectAsBefore();
  await kill();
  expect(statesOf(await box.cpr('adopt --confirm'))).toEqual(['services moved', 'jobs moved']);
  await eventually(async () => expect(await box.sh('cat ran')).toBe(due));
  expect(await box.cpr('adopt --undo')).toMatchObject({ ok: true });
  await expectAsBefore();
  expect(await box.sh(`ls ${box.units}`)).not.toMatch('.previous');
});

test('the real Hermes leaves a slot that has moved, and takes the first after the way back', async ({ skip }) => {
  const bin = process.env.HERMES_BIN || skip('HERMES_BIN is not set');
  const user = account({ XDG_RUNTIME_DIR: '/nonexistent' });
  const home = join(user.home, '.hermes');
  const cron = hermesCron(home, []);
  write(join(home, 'scripts/note.sh'), `echo "\${CPR_SLOT:-hermes}" >>'${home}/often.ran'\n`);
  write(join(home, '.update_check'), '{"ts": 9999999999, "behind": 0, "rev": null, "ver": "0.17.0"}');
  const hermes = async (...args: string[]) => (await user.start([bin, 'cron', ...args]).ended).stdout;
  await hermes('create', '* * * * * */20', '--name', 'often', '--script', 'note.sh', '--no-agent');
  await jobMesh({ user });
  const tickWhenDue = async () => {
    await eventually(() => expect(Date.parse(cron.job('often').next_run_at)).toBeLessThan(Date.now()));
    await hermes('tick');
  };
  await tickWhenDue();
  const handedOver = new Date(cron.job('often').next_run_at).toISOString();

  expect((await user.cpr('adopt', '--confirm')).status).toBe(0);
  await tickWhenDue();
  await eventually(() => expect(cron.slotsOf('often').slice(0, 2)).toEqual(['hermes', handedOver]));
  expect(await hermes('list', '--all')).toMatch(/paused/);

  expect((await user.cpr('adopt', '--undo')).status).toBe(0);
  const [, ...onMesh] = cron.slotsOf('often');
  expect(Date.parse(cron.job('often').next_run_at)).toBe(Date.parse(onMesh.at(-1)!) + 20_000);
  await tickWhenDue();
  expect(cron.slotsOf('often')).toEqual(['hermes', ...onMesh, 'hermes']);
});
