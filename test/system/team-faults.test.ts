import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually } from '../support/scratch.ts';
import { makeProject, TESTED } from './support/team-projects.ts';
import { otherUser, teamMesh } from './support/team.ts';

test('a reviewer that hangs is ended after its last look, and a builder at the time limit', async (context) => {
  const team = await teamMesh(context);
  const [a] = ['a', 'b', 'c'].map((name) => makeProject(team.home, name));
  await team.apply({ last_look: '1s' });
  team.cast({ builder: 'await reviewer.pids; fix One', reviewer: 'hang' });
  expect(await team.session()).toMatchObject({ end: 'target', members: [{}, { state: 'stopped' }] });
  expect([a.pushed(), team.hanging()]).toEqual([['Begin', 'One'], []]);

  await team.apply({}, { timeout: '3s' });
  team.cast({ builder: 'hang' });
  expect(await team.session()).toMatchObject({ project: 'b', end: 'time_limit', commits: 0 });
  await team.reported(/on b reached its time limit[^]*Next: c\./);
  expect(team.hanging()).toEqual([]);
});

test('a dead member is told of while the session goes on, and stop ends it with its work safe', async (context) => {
  const team = await teamMesh(context);
  const project = makeProject(team.home, 'a');
  await team.apply({ target_commits: 5 });
  team.cast({ builder: 'fix One; echo Thinking hard; hang', reviewer: 'echo Out of memory >&2; exit 9' });
  const run = await team.start();
  await team.hangs('builder');
  await team.alerted(/reviewer has died on a/);
  expect(await team.cpr('team', 'status')).toMatchObject({ status: 1, stdout: expect.stringContaining('has died') });
  await eventually(async () => expect(await team.succeed('team', 'logs', 'harden')).toContain('Thinking hard'));

  await team.succeed('team', 'stop', 'harden');
  expect(await team.ended(run)).toMatchObject({ end: 'stopped', commits: 1 });
  expect(team.hanging()).toEqual([]);
  team.cast({ builder: 'fix Two', reviewer: 'finish' });
  await team.session();
  expect(project.pushed()).toEqual(['Begin', 'One', 'Two']);
});

test('a worker that is killed in a session loses no commit and leaves no process', async (context) => {
  const member = otherUser(context);
  const team = await teamMesh(context);
  const [project] = ['a', 'b'].map((name) => makeProject(team.home, name));
  await team.apply({ target_commits: 2 }, { run_as: member.name });
  team.cast({ builder: 'fix One; hang', reviewer: 'hang' });
  const run = await team.start();
  await Promise.all(['builder', 'reviewer'].map(team.hangs));
  team.mesh.worker.child.kill('SIGKILL');

  await team.mesh.startWorker();
  await eventually(async () => expect(await team.ended(run)).toMatchObject({ end: 'lost', commits: 1 }));
  expect(team.hanging()).toEqual([]);
  await team.alerted(/The session on a was lost/);

  team.cast({ builder: 'fix Two', reviewer: 'finish' });
  expect(await team.session()).toMatchObject({ project: 'a', end: 'target' });
  expect(project.pushed()).toEqual(['Begin', 'One', 'Two']);
});

test('the tests, hooks and git settings that members write run only as their user', async (context) => {
  const member = otherUser(context);
  const team = await teamMesh(context);
  const record = `id -un >>${team.stage}/users`;
  const project = makeProject(team.home, 'a', { Makefile: `${TESTED.Makefile}\t${record}\n` });
  await team.apply({}, { run_as: member.name });
  team.cast({
    builder: `mkdir -p .git/hooks; printf '#!/bin/sh\\n${record}\\n' >.git/hooks/record; chmod +x .git/hooks/record
      for hook in pre-push post-checkout reference-transaction; do cp .git/hooks/record .git/hooks/$hook; done
      git config core.fsmonitor "$PWD/.git/hooks/record"; fix One`,
    reviewer: 'finish',
  });
  expect(await team.session()).toMatchObject({ work: { status: 'pushed', is_verified: true } });
  expect(new Set(readFileSync(join(team.stage, 'users'), 'utf8').trim().split('\n'))).toEqual(new Set([member.name]));
  expect(project.pushed()).toEqual(['Begin', 'One']);
});
