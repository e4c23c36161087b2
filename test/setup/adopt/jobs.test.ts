import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectWith } from '@agent-cpr/client';
import { loadConfig } from '@agent-cpr/config';
import { describe, expect, onTestFinished, test } from 'vitest';
import { jobsMover } from '../../../packages/setup/src/adopt/jobs.ts';
import { AdoptionRecord } from '../../../packages/setup/src/adopt/record.ts';
import { probeAdoption } from '../../../packages/setup/src/doctor/probes/adoption.ts';
import { jobMesh } from '../../support/jobs.ts';
import { account } from '../../support/processes.ts';
import { eventually, scratch, write } from '../../support/scratch.ts';
import { fromNow, hermesCron, hermesJob, jobsText, MINUTE_MS } from './support.ts';

/** An account that reaches no systemd, with a `hermes` that is only looked for. */
function hermesUser() {
  const bin = scratch();
  write(join(bin, 'hermes'), '#!/bin/sh\nexit 1\n', 0o755);
  const user = account({ PATH: `${bin}:${process.env.PATH}`, XDG_RUNTIME_DIR: bin });
  const adopt = async (...flags: string[]) => {
    const { status, stdout } = await user.cpr('adopt', '--json', ...flags);
    return { status, ...JSON.parse(stdout) };
  };
  return { user, adopt, bin, home: join(user.home, '.hermes') };
}

test('each slot is taken by one side, on the way in and on the way back', async () => {
  const { user, adopt, home } = hermesUser();
  const [due, later] = [fromNow(-30_000), fromNow(20 * MINUTE_MS)];
  const own = hermesCron(home, [
    hermesJob('due', { next_run_at: due, repeat: { times: 9, completed: 3 } }),
    hermesJob('later', { next_run_at: later, context_from: [hermesJob('due').id] }),
    hermesJob('resting', { enabled: false, state: 'paused' }),
    hermesJob('unskilled', { no_agent: false, prompt: 'Go.', skills: ['gone'] }),
  ]);
  const work = hermesCron(join(home, 'profiles/work'), [hermesJob('later', { id: 'abc' })]);
  const mesh = await jobMesh({ user });

  const plan = await user.cpr('adopt');
  expect(plan.stdout).toMatch(/Run due \(every 60m\) on the mesh[^]*unskilled stays in Hermes[^]*Run later-rune/);
  expect([own.text(), (await mesh.call('list', {})).jobs]).toEqual([own.original, []]);

  const done = await adopt('--confirm');
  expect(done).toMatchObject({ status: 0, moves: [{ state: 'moved' }, { state: 'moved' }] });
  expect(done.doctor.checks).toContainEqual(expect.objectContaining({ check: 'jobs', status: 'ok' }));
  await eventually(() => expect(own.slotsOf('due')).toEqual([due]));
  expect((await mesh.call('list', {})).jobs).toMatchObject([
    { name: 'due', next_at: new Date(Date.parse(due) + 60 * MINUTE_MS).toISOString() },
    { name: 'later', next_at: later },
    { name: 'later-rune', state: 'scheduled' },
    { name: 'resting', state: 'paused' },
  ]);
  expect((await mesh.call('show', { job: 'later' })).spec.context_from).toEqual(['due']);
  expect([own.job('due'), own.job('later'), work.job('later'), own.job('unskilled')].map((job) => job.enabled)).toEqual(
    [false, false, false, true],
  );
  expect((await adopt('--confirm')).moves.map(({ state }) => state)).toEqual(['moved', 'moved', 'stays']);

  const undone = await adopt('--undo');
  expect(undone).toMatchObject({ status: 0, moves: [{ state: 'undone' }, { state: 'undone' }] });
  expect((await mesh.call('list', {})).jobs).toEqual([]);
  expect(work.text()).toBe(work.original);
  expect(own.job('due')).toMatchObject({ enabled: true, state: 'scheduled', repeat: { completed: 4 } });
  expect(Date.parse(own.job('due').next_run_at)).toBe(Date.parse(due) + 60 * MINUTE_MS);
  expect(JSON.parse(own.text()).jobs.slice(1)).toEqual(JSON.parse(own.original).jobs.slice(1));
  expect(own.slotsOf('due')).toEqual([due]);
  expect((await user.cpr('adopt', '--undo')).stdout).toMatch(/nothing to undo/);
});

test('a job with a repeat count moves only once Hermes has counted the run that it has in progress', async () => {
  const { user } = hermesUser();
  const mesh = await jobMesh({ user });
  const config = await loadConfig({}, user.env);
  const client = await connectWith(config);
  onTestFinished(() => client.close());
  const thrice = (completed: number, endedMinutes: number, dueMinutes: number) =>
    hermesJob('thrice', {
      repeat: { times: 3, completed },
      last_run_at: fromNow(endedMinutes * MINUTE_MS),
      next_run_at: fromNow(dueMinutes * MINUTE_MS),
    });
  const hermes = hermesCron(scratch(), [thrice(1, -60, 0)]);
  const site = { config, homes: [hermes.home], client, say: () => undefined };
  const plan = async () => (await jobsMover.find(site, []))[0];

  const beforeTheRun = await plan();
  write(hermes.file, jobsText([thrice(1, -60, 60)]));
  let recorded;
  const notes = await jobsMover.move(beforeTheRun.detail, site, async (detail) => void (recorded = detail));
  expect([notes[0], recorded.twins]).toEqual([expect.stringContaining('stays in Hermes'), []]);
  expect(await plan()).toMatchObject({ actions: [], warnings: [expect.stringContaining('seems to be in progress')] });
  expect([hermes.job('thrice').enabled, (await mesh.call('list', {})).jobs]).toEqual([true, []]);

  write(hermes.file, jobsText([thrice(2, 0, 60)]));
  await jobsMover.move((await plan()).detail, site, async () => undefined);
  expect([hermes.job('thrice').enabled, (await mesh.call('show', { job: 'thrice' })).spec.repeat]).toEqual([false, 1]);
});

test('a job goes back to Hermes when its run on the mesh has ended, and the others do not wait for it', async () => {
  const { user, adopt, home } = hermesUser();
  const hermes = hermesCron(home, [
    hermesJob('slow', { script: 'slow.sh', next_run_at: fromNow(-30_000) }),
    hermesJob('idle'),
  ]);
  write(join(home, 'scripts/slow.sh'), `cd '${home}'; touch began; until [ -e go ]; do sleep 0.05; done\n`);
  const mesh = await jobMesh({ user });
  await adopt('--confirm');
  await eventually(() => expect(existsSync(join(home, 'began'))).toBe(true));
  const enabled = () => ['slow', 'idle'].map((name) => hermes.job(name).enabled);

  const config = await loadConfig({}, user.env);
  const client = await connectWith(config);
  onTestFinished(() => client.close());
  const { detail } = (await AdoptionRecord.open(config.paths)).entries[0];
  const whileWaiting = [];
  const site = { config, client, say: () => whileWaiting.push(enabled()) };
  await expect(jobsMover.undo(detail, { ...site, timeoutMs: 2000 })).rejects.toThrow('the mesh still runs slow');
  expect([whileWaiting, enabled()]).toEqual([[[false, true]], [true, true]]);

  await jobsMover.undo(detail, { ...site, say: () => write(join(home, 'go'), '') });
  expect([hermes.job('slow').repeat.completed, (await mesh.call('list', {})).jobs]).toEqual([4, []]);
});

test('cut short before or after any call, a move or its undoing can be finished or undone', async () => {
  const { user } = hermesUser();
  const mesh = await jobMesh({ user });
  const config = await loadConfig({}, user.env);
  const client = await connectWith(config);
  onTestFinished(() => client.close());
  let stepsLeft = Infinity;
  const step = () => {
    if (stepsLeft-- <= 0) throw new Error('Killed.');
  };
  const mortal =
    (call) =>
    async (...args) => {
      step();
      const result = await call(...args);
      step();
      return result;
    };
  const changes = ['apply', 'pause', 'resume', 'remove'].map((name) => [name, mortal(client.cron[name])]);
  const cron = { export: client.cron.export, runs: client.cron.runs, ...Object.fromEntries(changes) };

  let trial = 0;
  for (const [cut, then] of [
    ['move', 'move'],
    ['move', 'undo'],
    ['undo', 'undo'],
  ])
    for (let steps = 0, wasCut = true; wasCut; steps++) {
      const [name, due] = [`job${trial++}`, fromNow(-30_000)];
      const hermes = hermesCron(scratch(), [
        hermesJob(name, { next_run_at: due }),
        hermesJob(`${name}b`, { context_from: [hermesJob(name).id] }),
      ]);
      const site = { config, homes: [hermes.home], client: { cron }, say: () => undefined };
      const [{ detail }] = await jobsMover.find(site, []);
      const act = (verb: string) => jobsMover[verb](detail, site, async () => undefined);
      if (cut === 'undo') await act('move');
      stepsLeft = steps;
      wasCut = await act(cut).then(
        () => false,
        ({ message }) => (expect(message).toBe('Killed.'), true),
      );
      stepsLeft = Infinity;
      const isOnMesh = async () =>
        (await client.cron.list()).some((job) => job.name === name && job.state !== 'paused');
      expect(hermes.job(name).enabled && (await isOnMesh()), 'It is active on both sides.').toBe(false);

      await act(then);
      if (then === 'move') {
        await eventually(() => expect(hermes.slotsOf(name)).toEqual([due]));
        expect(hermes.job(name).enabled).toBe(false);
        await act('undo');
      }
      expect((await mesh.call('list', {})).jobs).toEqual([]);
      const ran = hermes.slotsOf(name).length;
      expect(hermes.job(name)).toMatchObject({ enabled: true, repeat: { completed: 3 + ran } });
      expect(Date.parse(hermes.job(name).next_run_at)).toBe(Date.parse(due) + ran * 60 * MINUTE_MS);
    }
  expect(trial).toBeGreaterThan(20);
});

test('a job that was imported by hand only loses its twin, and a mesh that is gone does not hold the jobs', async () => {
  const { user, adopt, home } = hermesUser();
  const hermes = hermesCron(home, [hermesJob('one')]);
  const mesh = await jobMesh({ user });
  await user.cpr('cron', 'import', hermes.file);
  expect((await adopt('--confirm')).moves[0].actions).toEqual(['Pause one in Hermes: it is on the mesh already.']);
  await adopt('--undo');
  expect([hermes.text(), (await mesh.call('show', { job: 'one' })).state]).toEqual([hermes.original, 'paused']);

  await adopt('--confirm');
  mesh.orchestrator.child.kill();
  await mesh.orchestrator.ended;
  const refused = await adopt('--undo');
  expect(refused).toMatchObject({ status: 1, moves: [{ state: 'unfinished', obstacle: { next_step: /--force/ } }] });
  const { stdout } = await user.cpr('adopt', '--undo');
  expect(stdout).toMatch('Not everything is back yet');
  expect(stdout).not.toMatch('Pause one');
  expect((await user.cpr('doctor')).stdout).toMatch(/failed +adoption .*unfinished/);
  expect((await adopt('--undo', '--force')).moves[0].notes[0]).toMatch(/or they run twice: one/);
  expect(hermes.text()).toBe(hermes.original);
});

test('a job that is resumed in Hermes after its move is said to run twice, until one side is paused', async () => {
  const { user, adopt, home } = hermesUser();
  const hermes = hermesCron(home, [hermesJob('one')]);
  await jobMesh({ user });
  await adopt('--confirm');
  write(hermes.file, hermes.original);
  expect((await user.cpr('adopt')).stdout).toMatch('one runs twice');
  expect((await user.cpr('doctor')).stdout).toMatch(/warning +adoption .*both sides: 1/);
  // With a config that does not load, the server is only a default, and is not asked.
  expect(await probeAdoption(await loadConfig({}, user.env), false, 10_000)).toEqual({});
  await user.cpr('cron', 'pause', 'one');
  expect((await user.cpr('doctor')).stdout).toMatch(/ok +adoption/);
  expect((await adopt()).moves).toMatchObject([{ state: 'moved' }]);
});

test('what cannot move says why, and nothing is changed', async () => {
  const { user, adopt, home } = hermesUser();
  const mesh = await jobMesh({ user, worker: false });
  expect((await user.cpr('adopt', '--confirm')).stdout).toMatch(/no older daemon, Hermes job/);
  const hermes = hermesCron(home, [hermesJob('one')]);
  const blocked = async () => {
    const { status, moves } = await adopt('--confirm');
    expect([status, hermes.text()]).toEqual([1, hermes.original]);
    return moves.map(({ obstacle }) => `${obstacle.reason} ${obstacle.next_step}`).join('\n');
  };
  write(join(user.home, '.config/systemd/user/agent-cpr.service'), '[Service]\n');
  expect(await blocked()).toMatch(/Cannot reach the systemd manager.*\n.*No mesh runs jobs here.*`cpr up`/);
  await mesh.startWorker();
  await mesh.call('halt', {});
  write(join(home, 'profiles/broken/cron/jobs.json'), '{"jobs": [');
  expect(await blocked()).toMatch(/halted by operator. cpr resume\n.*is not valid JSON/);
  write(join(user.env.CPR_HOME, 'state/adoption.json'), '{"format": 2}');
  expect(await adopt('--undo')).toMatchObject({
    status: 1,
    error: { message: expect.stringMatching(/newer agent-cpr/) },
  });
});

test('a rotation goes on as a team only once its members work, and past a project that is still in hand', async () => {
  const { user, adopt, home, bin } = hermesUser();
  const projects = join(user.home, 'code');
  for (const name of ['alpha', 'beta', 'gamma', 'private']) {
    const git = (...args: string[]) => execFileSync('git', ['-C', join(projects, name), ...args], { env: user.env });
    write(join(projects, name, 'file'), '');
    git('init', '-q');
    git('-c', 'user.name=A', '-c', 'user.email=a@example.com', 'commit', '-qm', 'One', '--allow-empty');
    git('remote', 'add', 'origin', join(projects, name));
  }
  const session = { project_name: 'beta', project_path: join(projects, 'beta'), builder_pid: process.pid };
  const state = JSON.stringify({ current_idx: 1, projects: ['alpha', 'beta', 'gamma'], use_claude: true, session });
  const stateFile = write(join(home, 'scripts/a2a-hardening-state.json'), state);
  const due = fromNow(20 * MINUTE_MS);
  const tick = { no_agent: false, script: null, prompt: 'Tick.', skills: ['a2a-hardening'], next_run_at: due };
  const hermes = hermesCron(home, [hermesJob('tick', tick)]);
  write(join(bin, 'claude'), '#!/bin/sh\necho \'{"loggedIn": false}\'; exit 1\n', 0o755);
  const mesh = await jobMesh({ user });

  const first = await adopt('--confirm');
  expect(first).toMatchObject({ status: 1, moves: [{ kind: 'rotation', state: 'unfinished' }] });
  expect(first.moves[0].obstacle.reason).toMatch(/could not work, so the old rotation goes on[^]*claude/);
  expect(hermes.text()).toBe(hermes.original);
  const { spec } = await mesh.call('show', { job: 'hardening' });
  expect(spec).toMatchObject({ paused: true, schedule: 'every 60m', team: { projects, exclude: ['private'] } });

  const members = { builder: { agent: { command: 'true' } } };
  await mesh.apply({ hardening: { ...spec, team: { ...spec.team, members, fallback: undefined } } });
  const second = await adopt('--confirm');
  expect(second.moves).toMatchObject([
    { state: 'moved', notes: [expect.stringMatching(/starts with the next/), expect.stringMatching(/^Push/)] },
  ]);
  expect(hermes.job('tick').enabled).toBe(false);
  expect((await mesh.call('team-status', {})).teams).toMatchObject([{ paused: false, next_tick_at: due }]);
  write(hermes.file, hermes.original);
  expect((await adopt()).moves[1].warnings).toEqual([expect.stringMatching('hardening runs twice')]);

  const { moves } = await adopt('--undo');
  expect(readFileSync(/saved in (.*)\.$/.exec(moves[0].notes[0])![1], 'utf8')).toMatch(/command: .?true/);
  expect([hermes.text(), readFileSync(stateFile, 'utf8')]).toEqual([hermes.original, state]);
  expect((await mesh.call('list', {})).jobs).toEqual([]);
});

const samples = join(process.env.SAMPLES_DIR ?? '/dev/null', 'hermes');
describe.runIf(existsSync(samples))('the sample homes', () => {
  test.for(['0.11', '0.17'])('of Hermes %s move in, and come back byte for byte', async (version) => {
    const { user, adopt, home } = hermesUser();
    for (const part of ['cron', 'config.yaml'])
      cpSync(join(samples, version, part), join(home, part), { recursive: true });
    execFileSync('chmod', ['-R', 'u+w', home]);
    const text = () => readFileSync(join(home, 'cron/jobs.json'), 'utf8');
    // No slot may come due while the test runs.
    const original = text()
      .replace(/("next_run_at": ")\d{4}/g, '$12099')
      .replace(/"expr": "[^"]*"/g, '"expr": "0 0 29 2 *"');
    write(join(home, 'cron/jobs.json'), original);
    const mesh = await jobMesh({ user });
    expect(await adopt('--confirm')).toMatchObject({ status: 0 });
    const active = (await mesh.call('list', {})).jobs.filter(({ state }) => state !== 'paused');
    const handedOver = JSON.parse(text()).jobs.filter(({ paused_reason }) => paused_reason?.startsWith('Moved'));
    expect(active.length).toBeGreaterThan(4);
    expect(handedOver.map(({ name }) => name).sort()).toEqual(active.map(({ name }) => name));
    expect(await adopt('--undo')).toMatchObject({ status: 0 });
    expect(text()).toBe(original);
  });
});
