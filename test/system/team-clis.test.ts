import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { USAGE } from '../support/model.ts';
import { eventually } from '../support/scratch.ts';
import { CLAUDE, OPENCODE, teamModel } from './support/team-model.ts';
import { fingerprint, git, makeProject } from './support/team-projects.ts';
import { otherUser, PATIENT_MS, teamMesh } from './support/team.ts';

const credentials = ['ANTHROPIC_API_KEY'];
const REPLY_USD = (USAGE.input * 3 + USAGE.output * 15) / 1e6;
const FIXED = ['Begin', 'Fix the off-by-one'];

test('claude and opencode, as another user, harden the projects in a private home one after the other', async (context) => {
  const member = otherUser(context);
  const team = await teamMesh(context);
  const model = await teamModel(context, team, member);
  const [first, second] = ['a tool', 'b tool'].map((name) => makeProject(team.home, name));
  first.soil();
  const before = fingerprint(first.checkout);
  expect(statSync(team.home).mode & 0o777).toBe(0o700);

  await team.apply(
    { members: { builder: CLAUDE, reviewer: OPENCODE }, credentials },
    { schedule: 'every 2s', repeat: 2, run_as: member.name, env: model.env },
  );
  const [session, next] = await eventually(async () => {
    const sessions = await team.sessions();
    expect(sessions.map(({ phase }) => phase)).toEqual(['ended', 'ended']);
    return sessions;
  }, PATIENT_MS);

  expect(session, JSON.stringify(session)).toMatchObject({
    ...{ project: 'a tool', outcome: 'ok', end: 'target', commits: 1, false_claims: [] },
    members: [{ cli: 'claude' }, { cli: 'opencode', state: 'done' }],
    tests: { command: 'make test', before: 'passed', after: 'passed' },
    work: { status: 'pushed', is_verified: true },
  });
  expect(session.cost_usd).toBeGreaterThanOrEqual(4 * REPLY_USD);
  expect(next).toMatchObject({ project: 'b tool', end: 'target' });
  expect([first.pushed(), second.pushed(), first.pushed('main')]).toEqual([FIXED, FIXED, ['Begin']]);
  expect(git(first.remote, 'ls-tree', '--name-only', 'cpr/hardening')).toBe('Makefile\nfixes.txt\nnotes.txt');
  expect(fingerprint(first.checkout)).toEqual(before);

  const talk = await team.json('a2a', 'peek', '--project', session.bus!);
  expect(talk).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ sender: 'builder', body: `CLAIM: the off-by-one, as ${member.name}` }),
      expect.objectContaining({ sender: 'reviewer', body: 'APPROVED: Fix the off-by-one' }),
    ]),
  );
  await team.reported(/The session on a tool is running/);
  await team.reported(/a tool reached its target[^]*Fix the off-by-one[^]*Pushed \(verified[^]*Next: b tool/);
  expect(await team.succeed('team', 'history', 'harden')).toMatch(/a tool.*\$0\.0/);
});

test('a refused login turns to the fallback at once, stays there, and is tried again later', async (context) => {
  const team = await teamMesh(context);
  let isRefused = true;
  const model = await teamModel(context, team, team, ({ model }) =>
    isRefused && model === CLAUDE.model ? { status: 401 } : undefined,
  );
  const callsOfClaude = () => model.requests.filter(({ model }) => model === CLAUDE.model).length;
  const projects = ['a', 'b', 'c'].map((name) => makeProject(team.home, name));
  const members = { builder: CLAUDE, reviewer: CLAUDE };
  await team.apply({ members, credentials, fallback: { ...OPENCODE, retry_after_ticks: 2 } }, { env: model.env });

  const switched = await team.tick();
  expect(switched, JSON.stringify(switched)).toMatchObject({
    ...{ project: 'a', end: 'target', uses_fallback: true, cli_fault: { kind: 'auth', cli: 'claude' } },
    members: [{ cli: 'opencode' }, { cli: 'opencode' }],
  });
  await team.alerted(/login was refused, so the team has switched to its fallback/);
  const refusals = callsOfClaude();
  expect(refusals).toBeLessThan(10);
  expect(await team.cpr('team', 'status')).toMatchObject({ status: 1, stdout: expect.stringContaining('fallback') });

  isRefused = false;
  expect(await team.tick()).toMatchObject({ project: 'b', end: 'target', members: [{ cli: 'opencode' }, {}] });
  expect(callsOfClaude()).toBe(refusals);

  expect(await team.tick()).toMatchObject({ project: 'c', end: 'target', members: [{ cli: 'claude' }, {}] });
  await team.alerted(/back on its first choice/);
  expect(team.alerts().filter((text) => text.includes('switched'))).toHaveLength(1);
  expect(await team.status()).toMatchObject({ fallback: null, findings: [] });
  expect(projects.map(({ pushed }) => pushed())).toEqual([FIXED, FIXED, FIXED]);
});

test('a claude that loops is stopped at the spend limit, and its commit is pushed', async (context) => {
  const team = await teamMesh(context);
  const model = await teamModel(context, team, team, ({ toolResults }) => ({
    tool: 'Bash',
    input: { command: team.acting('builder', toolResults ? 'sleep 0.3' : `fix 'Fix the off-by-one'`) },
  }));
  const [project] = ['a', 'b'].map((name) => makeProject(team.home, name));
  team.cast({ reviewer: 'hear COMMIT:; finish' });
  const members = { builder: CLAUDE, reviewer: team.scripted('reviewer') };
  await team.apply({ members, credentials, target_commits: 5, max_usd: 0.02 }, { env: model.env });

  const session = await team.session();
  expect(session, JSON.stringify(session)).toMatchObject({ end: 'spend_limit', work: { status: 'pushed' } });
  expect(session.cost_usd).toBeCloseTo(model.requests.length * REPLY_USD, 2);
  expect(session.cost_usd).toBeLessThanOrEqual(0.02 + 2 * REPLY_USD);
  expect(await team.status()).toMatchObject({ next_project: 'b', spend_today: { usd: session.cost_usd } });
  expect(project.pushed()).toEqual(FIXED);
});

test('the doctor tries a team as its user without calling a model, and names what is missing', async (context) => {
  const member = otherUser(context);
  const team = await teamMesh(context);
  const model = await teamModel(context, team, member);
  makeProject(team.home, 'a tool');
  const job = { run_as: member.name, env: { ...model.env, PATH: '/usr/bin:/bin' } };
  await team.apply({ members: { builder: CLAUDE, reviewer: OPENCODE }, credentials }, job);
  const healthy = await team.succeed('doctor');
  for (const check of [`clone: ${member.name}`, 'bus', 'PATH claude', 'login claude', 'PATH opencode'])
    expect(healthy).toMatch(new RegExp(`^ok +teams +harden, ${check}`, 'm'));

  rmSync(join(member.home, '.opencode/bin/opencode'));
  await team.apply({ members: { builder: CLAUDE, reviewer: OPENCODE } }, job);
  const { status, stdout } = await team.cpr('doctor');
  expect(stdout.match(/(?<=^failed +teams +harden, )\w+ \w+/gm)).toEqual(['login claude', 'PATH opencode']);
  expect(status).toBe(1);
  expect(model.requests).toEqual([]);
});
