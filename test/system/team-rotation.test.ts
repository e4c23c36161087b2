import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { write } from '../support/scratch.ts';
import { git, makeProject, TESTED } from './support/team-projects.ts';
import { teamMesh } from './support/team.ts';

test('a project is kept while its sessions make commits, up to a bound, and left when they make none', async (context) => {
  const team = await teamMesh(context);
  const [a, b] = ['a', 'b', 'c-skipped', 'd'].map((name) => makeProject(team.home, name));
  await team.apply({ target_commits: 5, max_sessions: 2, exclude: ['*-skipped'] });

  team.cast({ builder: 'fix One', reviewer: 'hear COMMIT:; finish' });
  expect(await team.session()).toMatchObject({ project: 'a', end: 'members_gone', commits: 1, target: 5 });
  await team.reported(/on a ended when its members were gone[^]*Pushed[^]*Next: a\./);
  team.cast({ builder: 'fix Two' });
  expect(await team.session()).toMatchObject({ project: 'a', end: 'members_gone', commits: 1, target: 4 });
  expect(a.pushed()).toEqual(['Begin', 'One', 'Two']);

  team.cast({ builder: `say 'COMMIT: 1234abc Fix it all'; exit 3`, reviewer: 'exit 4' });
  expect(await team.session()).toMatchObject({ project: 'b', commits: 0, false_claims: [expect.any(String)] });
  await team.reported(/All members on b are gone, with no commit[^]*git lacks[^]*Next: d\./);
  await team.alerted(/all dead/);
  expect(b.pushed()).toEqual([]);

  makeProject(team.home, 'a-new');
  makeProject(team.home, 'c-new');
  rmSync(b.checkout, { recursive: true });
  expect(await team.session()).toMatchObject({ project: 'c-new' });
});

test('at the target the reviewer has its last look, while a tick reports the session and leaves it alone', async (context) => {
  const team = await teamMesh(context);
  const [project] = ['a', 'b'].map((name) => makeProject(team.home, name));
  team.cast({ builder: 'fix One; hang', reviewer: 'hear COMMIT:; await look; fix Review; finish' });
  await team.apply({ push: 'upstream' }, { schedule: 'every 1s' });
  await team.reported(/A session on a has started/);
  await team.reported(/The session on a is running\.\n1 of 1 commit/);
  await team.succeed('cron', 'pause', 'harden');

  const { stdout } = await team.cpr('team', 'status');
  for (const line of [
    ...[/scheduler +alive/, /tick +last/, /project +a \(1 of 2\)/, /reviewer +alive/, /bus +1 message/],
    ...[/commits +1 of 1\n +\w+ One/, /push +not yet/, /CLI +command, the first choice/, /spend /],
  ])
    expect(stdout).toMatch(line);
  const [running, ...others] = await team.sessions();
  expect([others, project.pushed('main')]).toEqual([[], ['Begin']]);

  write(join(team.stage, 'look'), '');
  expect(await team.ended(running.run)).toMatchObject({ end: 'target', commits: 2 });
  expect(project.pushed('main')).toEqual(['Begin', 'One', 'Review']);
  expect(team.hanging()).toEqual([]);
  expect(await team.status()).toMatchObject({ next_project: 'b' });
});

test('a failure to start skips no project, and is told once', async (context) => {
  const team = await teamMesh(context);
  const [project] = ['a', 'b'].map((name) => makeProject(team.home, name));
  team.cast({ builder: 'fix One', reviewer: 'finish' });
  await team.apply({ members: { builder: { agent: { command: 'no-such-cli' } } } });
  for (let tick = 0; tick < 2; tick++) expect(await team.tick()).toMatchObject({ end: 'not_started' });
  await team.reported(/did not start.*no-such-cli/);
  await team.alerted(/No session has worked for 2 ticks/);
  expect(team.alerts().filter((text) => text.includes('did not start'))).toHaveLength(1);

  await team.apply();
  expect(await team.session()).toMatchObject({ project: 'a', end: 'target' });
  expect(project.pushed()).toEqual(['Begin', 'One']);
});

test('work that breaks the tests is kept and not pushed, until a later session mends it', async (context) => {
  const team = await teamMesh(context);
  const project = makeProject(team.home, 'a');
  await team.apply();
  team.cast({ builder: 'fix Break broken', reviewer: 'finish' });
  expect(await team.session()).toMatchObject({
    tests: { before: 'passed', after: 'failed' },
    work: { status: 'kept' },
  });
  await team.alerted(/The work on a was not pushed/);
  expect(project.pushed()).toEqual([]);

  team.cast({ builder: 'rm broken; fix Mend' });
  expect(await team.session()).toMatchObject({ work: { status: 'pushed', is_verified: true } });
  expect(project.pushed()).toEqual(['Begin', 'Break', 'Mend']);
});

test('work on a project whose tests were failing or absent is marked, and never reaches its upstream', async (context) => {
  const team = await teamMesh(context);
  const projects = [makeProject(team.home, 'a', { ...TESTED, broken: '' }), makeProject(team.home, 'b', { x: '' })];
  await team.apply({ push: 'upstream' });
  team.cast({ builder: 'fix One', reviewer: 'finish' });
  for (const project of projects) {
    expect(await team.session()).toMatchObject({ commits: 1, work: { is_verified: false } });
    expect(project.pushed('main')).toEqual(['Begin']);
  }
  await team.reported(/unverified: its tests failed before/);
  await team.reported(/unverified: it has no tests/);
});

test('work whose push is rejected is kept and reported, and goes out with the next session', async (context) => {
  const team = await teamMesh(context);
  const project = makeProject(team.home, 'a');
  const hook = write(join(project.remote, 'hooks/pre-receive'), '#!/bin/sh\necho Frozen for release\nexit 1\n', 0o755);
  await team.apply();
  team.cast({ builder: 'fix One', reviewer: 'finish' });
  expect(await team.session()).toMatchObject({ work: { status: 'kept' } });
  await team.alerted(/not pushed[^]*Frozen for release[^]*Look at it/);
  expect(git(project.remote, 'branch', '--format=%(refname:short)')).toBe('main');

  renameSync(hook, `${hook}.off`);
  team.cast({ builder: 'fix Two' });
  expect(await team.session()).toMatchObject({ work: { status: 'pushed' } });
  expect(project.pushed()).toEqual(['Begin', 'One', 'Two']);
});
