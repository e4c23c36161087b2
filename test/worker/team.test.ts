import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { teamSubjects, type Job, type Team } from '@agent-cpr/calls';
import { readProcess } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { jobMesh } from '../support/jobs.ts';
import { account } from '../support/processes.ts';
import { eventually, scratch, write } from '../support/scratch.ts';

const KEY = 'plain-words-of-a-key';
const commit = (name: string) => `echo x > ${name}; git add ${name}; git commit -qm ${name}`;
const member = (command: string) => ({ agent: { command } });
const isGone = (pid: number) => (readProcess(pid)?.condition ?? 'zombie') === 'zombie';

async function teamMesh() {
  const root = scratch();
  const env = { PATH: process.env.PATH, HOME: root };
  const sh = (script: string) => execFileSync('sh', ['-ec', script], { cwd: root, env, encoding: 'utf8' }).trim();
  sh(`git config --global user.name t; git config --global user.email t@example.com
    git init -q --bare -b main remote.git; git init -q -b main projects/app; cd projects/app
    ${commit('first')}; git remote add origin "$HOME/remote.git"; git push -qu origin main`);
  const user = account({ MODEL_KEY: KEY, OTHER_API_KEY: 'not-for-members' });
  const mesh = await jobMesh({ user, config: { worker: { concurrency: 1 } } });
  const define = (team: Partial<Team>, job: Job = {}, name = 'team') => {
    const whole = { projects: join(root, 'projects'), members: {}, overrides: { app: { test: 'true' } }, ...team };
    return mesh.apply({ [name]: { schedule: '0 0 1 1 *', host: 'rune', env: { OUT: root }, team: whole, ...job } });
  };
  const latest = async (job = 'team') => (await mesh.call('team-status', { job })).teams[0].session!;
  const play = async (team: Partial<Team>, job: Job = {}) => {
    await define(team, job);
    const run = await mesh.runNow('team');
    return { run, session: await latest() };
  };
  const ask = async (subject: string, body: object) => {
    const reply = `mesh.inbox.operator.${Math.random().toString(36).slice(2)}`;
    return (
      await mesh.connection.request(subject, JSON.stringify(body), { timeout: 60_000, reply, noMux: true })
    ).json<{ text: string; offset: number; checks: { ok: boolean }[] }>();
  };
  /** Starts a session whose builder commits, leaves a process in the background, and waits. */
  const hold = async () => {
    await define({ members: { builder: member(`${commit('a')}; setsid sleep 600 & echo $! > "$OUT/pid"; wait`) } });
    const { run } = await mesh.call('run', { job: 'team' });
    const pid = await eventually(() => Number(/^\d+\n/.exec(readFileSync(join(root, 'pid'), 'utf8'))![0]));
    return { run, pid };
  };
  const ended = (job = 'team') =>
    eventually(async () => {
      const session = await latest(job);
      expect(session.outcome).not.toMatch(/pending|running/);
      return session;
    });
  return { ...mesh, root, sh, define, latest, play, ask, hold, ended };
}

test('a builder reaches the target, the reviewer has its last look, and the branch is pushed', async () => {
  const { play, sh, root, ask } = await teamMesh();
  const { run, session } = await play({
    target_commits: 1,
    credentials: ['MODEL_KEY'],
    overrides: { app: { setup: 'env > "$OUT/setup-env"; exit 3', test: 'true' } },
    members: {
      builder: member(`cat > "$OUT/kit"; cmp "$OUT/kit" "$CPR_KIT" && echo "key $MODEL_KEY/$OTHER_API_KEY."
        echo x > a; git add a; made=$(git commit-tree -p HEAD -m a $(git write-tree))
        for id in $made 0123abc; do a2a send all "COMMIT: $id a" --from $CPR_MEMBER; done; git reset -q $made`),
      reviewer: member(`until a2a recv --as reviewer --wait 30 | grep 'LAST LOOK'; do :; done
        "$A2A_BIN" send all APPROVED --from $CPR_ROLE`),
    },
  });
  expect(run, run.output).toMatchObject({ outcome: 'ok' });
  expect(session).toMatchObject({
    ...{ project: 'app', end: 'target', commits: 1, messages: 3, false_claims: ['builder: COMMIT: 0123abc a'] },
    members: [{ state: 'done' }, { state: 'done' }],
    work: { status: 'pushed', is_verified: true },
    notes: expect.arrayContaining([expect.stringMatching(/^The set-up command.*status 3/)]),
  });
  expect(sh('git -C remote.git log -1 --format=%s cpr/hardening')).toBe('a');
  expect(readFileSync(join(root, 'setup-env'), 'utf8')).not.toContain(KEY);
  expect(readFileSync(join(root, 'kit'), 'utf8')).toBe(readFileSync(join(session.folder!, 'builder.kit.md'), 'utf8'));

  const request = { job: 'team', run: run.run, offset: 0 };
  const log = (more: object) => ask(teamSubjects.log('rune', 'operator'), { ...request, ...more });
  const all = await log({});
  expect(all).toMatchObject({ running: false, text: expect.stringContaining('[builder] key [redacted]/.') });
  expect(all.text).toContain('[bus] reviewer -> all: APPROVED');
  expect((await log({ offset: all.offset })).text).toBe('');
  expect((await log({ member: 'builder' })).text).toMatch(/^key \[redacted\]/);

  const { checks } = await ask(teamSubjects.probe('rune', 'operator'), { job: 'team' });
  expect(checks.filter(({ ok }) => !ok)).toEqual([]);
  expect(checks).toContainEqual(expect.objectContaining({ name: 'bus' }));
});

test('a refused login turns a member to the fallback, and without one the session has not started', async () => {
  const { play, root } = await teamMesh();
  const members = { builder: member('echo "401 Unauthorized" >&2; exit 1') };
  const refused = await play({ members });
  expect(refused).toMatchObject({ run: { outcome: 'failed', failure: 'auth' }, session: { end: 'not_started' } });

  const { session } = await play({ members, fallback: member(commit('a')) });
  expect(session).toMatchObject({ end: 'members_gone', commits: 1, uses_fallback: true, cli_fault: { kind: 'auth' } });

  const kit = write(join(root, 'kit.md'), '{{id}} {{nope}}');
  for (const [team, words] of [
    [{ kit }, '{{nope}}'],
    [{ credentials: ['NO_SUCH'] }, 'NO_SUCH'],
  ] as [Team, string][])
    expect(
      await play({ members, fallback: member('true'), kit: team.kit, credentials: team.credentials }),
    ).toMatchObject({
      run: { failure: 'setup', reason: expect.stringContaining(words) },
      session: { end: 'not_started' },
    });
});

test('a member is not started on a model that the policy forbids, even in a job that no apply has checked', async () => {
  const { call, runNow, latest, root, sh } = await teamMesh();
  const on = (model: string, command: string) => ({
    ...member(`touch "$OUT/ran-$CPR_MEMBER"; ${command}`),
    model,
    role: 'builder',
  });
  const team = {
    projects: join(root, 'projects'),
    overrides: { app: { test: 'true' } },
    models: { deny: ['huge*'], at_most: { 'big*': 1 } },
    members: { first: on('big-1', commit('a')), second: on('big-2', 'true'), third: on('huge-1', 'true') },
  };
  const spec = { schedule: '0 0 1 1 *', host: 'rune', env: { OUT: root }, team };
  await expect(call('apply', { jobs: { team: spec } })).rejects.toThrow('models.deny');
  const nowMs = Date.now();
  const stored = {
    spec,
    owner: 'operator',
    updatedBy: 'operator',
    updatedMs: nowMs,
    anchorMs: nowMs,
    activeFromMs: nowMs,
  };
  const records = Object.entries({
    'segment.one': { jobs: { team: stored } },
    'catalog.current': { segments: ['one'] },
  }).map(([key, value]) => ({ subject: `store.state.${key}`, data: JSON.stringify({ format: 1, ...value }) }));
  await call('restore', { id: 'backup', records, last: true });

  await runNow('team');
  expect((await latest()).members).toMatchObject([
    { id: 'first', state: 'done' },
    { id: 'second', state: 'dead', reason: expect.stringContaining('models.at_most allows 1') },
    { id: 'third', state: 'dead', reason: expect.stringContaining('models.deny forbids') },
  ]);
  expect(sh('ls -d ran-*')).toBe('ran-first');
});

test('a silent member is dead, and a busy one is stopped at the time limit', async () => {
  const { play } = await teamMesh();
  const members = { builder: member('sleep 600') };
  expect(await play({ members, max_silence: '1s' })).toMatchObject({
    run: { outcome: 'failed', reason: expect.stringContaining('It hung') },
    session: { end: 'members_gone', members: [{ state: 'dead' }] },
  });
  expect(await play({ members }, { timeout: '1s' })).toMatchObject({
    run: { outcome: 'ok' },
    session: { end: 'time_limit', members: [{ state: 'stopped' }] },
  });
});

test('opencode is started again when its database is locked, and is stopped at the spend limit', async () => {
  const { play, root } = await teamMesh();
  const standIn = `#!/bin/sh
    mkdir "$OUT/tried" 2>/dev/null && { echo 'Error: database is locked' >&2; exit 1; }
    echo '{"type":"step_finish","part":{"cost":0.75,"tokens":{"input":1}}}'; sleep 600`;
  write(join(root, 'bin/opencode'), standIn, 0o755);
  const members = { builder: { agent: 'opencode' }, reviewer: { agent: 'opencode' } } as const;
  const env = { OUT: root, PATH: `${root}/bin:${process.env.PATH}` };
  expect(await play({ members, max_usd: 1 }, { env })).toMatchObject({
    run: { outcome: 'ok', cost_usd: 1.5 },
    session: { end: 'spend_limit', members: [{ state: 'stopped' }, { state: 'stopped' }] },
  });
});

test('a session leaves its seat to other jobs but not its project, and a stop keeps its commits', async () => {
  const { hold, apply, runNow, call, ended, define, latest, root } = await teamMesh();
  const { pid } = await hold();
  await apply({ other: { schedule: '0 0 1 1 *', script: 'true' } });
  expect((await runNow('other')).outcome).toBe('ok');
  await define({ members: { builder: member('ls a > "$OUT/second"') } }, {}, 'second');
  await call('run', { job: 'second' });
  await eventually(async () => expect((await latest('second')).notes.join()).toContain('had to wait'));
  expect(existsSync(join(root, 'second'))).toBe(false);

  await call('cancel', { job: 'team' });
  expect(await ended()).toMatchObject({ outcome: 'cancelled', end: 'stopped', commits: 1, work: { status: 'kept' } });
  expect(isGone(pid)).toBe(true);
  await ended('second');
  expect(readFileSync(join(root, 'second'), 'utf8')).toBe('a\n');
});

test('the members end with a killed worker, and its next start keeps their commits', async () => {
  const { hold, worker, startWorker, ended } = await teamMesh();
  const { pid } = await hold();
  worker.child.kill('SIGKILL');
  await eventually(() => expect(isGone(pid)).toBe(true));
  await startWorker();
  expect(await ended()).toMatchObject({ outcome: 'lost', end: 'lost', commits: 1, work: { status: 'kept' } });
});
