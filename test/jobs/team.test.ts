import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { memberSchema, teamSchema } from '@agent-cpr/calls';
import { jobFaults, modelFaults, needsHost, readJobFile, writeJobFile } from '@agent-cpr/jobs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';

const FILE = `jobs:
  hardening:
    schedule: every 30m
    host: rbm4
    run_as: agent
    team:
      projects: ~/projects
      exclude: [a2a-skill]
      members:
        builder: { agent: claude, model: claude-sonnet-4-6 }
        reviewer: { agent: claude, model: claude-haiku-4-5-20251001 }
      fallback: { agent: opencode, model: opencode-go/deepseek-v4-flash, retry_after_ticks: 10 }
      models: { deny: ["*opus*"], at_most: { "*sonnet*": 1 } }
      target_commits: 5
      push: branch                # or upstream, none
`;
const read = (text, env = {}) => readJobFile('team.yaml', text, env).jobs;
const job = () => read(FILE).hardening;

describe('a team in a job file', () => {
  test('is read with its numbers as numbers, and needs a host', () => {
    expect(job().team).toEqual({
      projects: '~/projects',
      exclude: ['a2a-skill'],
      members: {
        builder: { agent: 'claude', model: 'claude-sonnet-4-6' },
        reviewer: { agent: 'claude', model: 'claude-haiku-4-5-20251001' },
      },
      fallback: { agent: 'opencode', model: 'opencode-go/deepseek-v4-flash', retry_after_ticks: 10 },
      models: { deny: ['*opus*'], at_most: { '*sonnet*': 1 } },
      target_commits: 5,
      push: 'branch',
    });
    expect(needsHost({ team: job().team })).toBe(true);
  });

  test('may be typed with other letter case, CRLF and empty keys', () => {
    const typed = `${FILE.replace('target_commits', 'Target-Commits').replace('push: branch', 'Push: Branch')}      kit:\n      branch: ""\n`;
    expect(read(`\ufeff${typed.replaceAll('\n', '\r\n')}`)).toEqual(read(FILE));
    expect(read(FILE.replace('builder:', 'Builder:')).hardening.team.members.Builder.role).toBe('builder');
  });

  test('fills in ${VAR} except in tasks and commands, and is exported as it was read', () => {
    const text = `jobs:
  t:
    schedule: every 1h
    team:
      projects: \${ROOT}/$\${KEPT}
      max_usd: $2.50
      last_look: 10 minutes
      members: { test: { agent: { command: 'run \${A}' }, model: '\${MODEL}', task: 'Use \${B}' } }
      overrides: { My App: { test: 'make \${C}', setup: none } }`;
    const jobs = read(text, { ROOT: '/srv', MODEL: 'small' });
    expect(jobs.t.team).toEqual({
      projects: '/srv/${KEPT}',
      max_usd: 2.5,
      last_look: '10m',
      members: { test: { agent: { command: 'run ${A}' }, model: 'small', task: 'Use ${B}' } },
      overrides: { 'My App': { test: 'make ${C}', setup: 'none' } },
    });
    expect(read(writeJobFile(jobs))).toEqual(jobs);
  });

  test.each([
    ['host: rbm4', 'script: ls', /team.yaml:4.*A team has no script/],
    ['host: rbm4', 'model: x', /Move it to each of team.members/],
    ['host: rbm4', 'retries: 1', /A team has no retries/],
    ['host: rbm4', 'overlap: queue', /Remove overlap/],
    ['reviewer:', 'tester:', /team.yaml:11.*Give tester a task/],
    ['reviewer: {', 'Broadcast: { role: reviewer,', /No member can be named Broadcast/],
    ['reviewer: {', 'supervisor: { role: reviewer,', /No member can be named supervisor/],
    [/members:\n.*\n.*/, 'members: {}', /1 to 8 members, and this has 0/],
    ['claude-sonnet-4-6', 'Claude-OPUS-4', /builder would run Claude-OPUS-4/],
    ['claude-haiku', 'claude-sonnet', /builder and reviewer would run .* allows 1/],
    ['deepseek-v4-flash', 'sonnet', /On the fallback, builder and reviewer/],
    [', model: claude-sonnet-4-6', '', /builder names no model/],
    ['target_commits: 5', 'branch: a..b', /Git takes no branch named "a..b"/],
    ['target_commits: 5', 'target_comits: 5', /Did you mean target_commits/],
    ['target_commits: 5', 'credentials: [NATS_TOKEN]', /the mesh's own/],
    ['target_commits: 5', 'credentials: ["${KEY}"]', /must be a name/],
    ['~/projects', '~', /must name the folder/],
  ])('is refused when %s becomes "%s"', (from, to, fault) => {
    expect(() => read(FILE.replace(from, to), { KEY: 'secret' })).toThrow(fault);
  });

  test('takes the branch names that git takes', () => {
    const piece = fc.constantFrom('a', 'é', '/', '.', '.lock', '-', '@', '{', ' ', '~', '*', 'HEAD');
    const { team, ...rest } = job();
    fc.assert(
      fc.property(fc.string({ unit: piece, minLength: 1, maxLength: 4 }), (branch) => {
        fc.pre(branch !== '@' && !branch.includes('@{-'));
        const isValid = spawnSync('git', ['check-ref-format', '--branch', branch]).status === 0;
        expect(jobFaults({ ...rest, team: { ...team, branch } }).length === 0).toBe(isValid);
      }),
      { numRuns: 60 },
    );
  });
});

test('the guide has every field', () => {
  const guide = readFileSync(new URL('../../docs/teams.md', import.meta.url), 'utf8');
  const keys = Object.keys({ ...teamSchema.shape, ...memberSchema.shape });
  expect(keys.filter((key) => !guide.includes(`\`${key}\``))).toEqual([]);
});

describe('the model policy', () => {
  test('knows a model with or without its provider', () => {
    expect(modelFaults({ deny: ['claude-opus*'] }, { a: { model: 'anthropic/claude-opus-4' } })).toHaveLength(1);
    expect(modelFaults({ deny: ['openai/*'] }, { a: { provider: 'openai', model: 'gpt' } })).toHaveLength(1);
    expect(modelFaults({ deny: ['openai/*'] }, { a: { model: 'gpt' } })).toEqual([]);
  });

  test('asks for no model when it is empty', () => {
    expect(modelFaults({ deny: [] }, { a: {} })).toEqual([]);
  });

  test('matches a pattern as its regular expression would', () => {
    const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
    fc.assert(
      fc.property(text('a', 'B', '*'), text('A', 'b'), (pattern, model) => {
        expect(modelFaults({ deny: [pattern] }, { one: { agent: 'claude', model } }).length > 0).toBe(
          new RegExp(`^${pattern.replaceAll('*', '.*')}$`, 'i').test(model),
        );
      }),
      { numRuns: 1000 },
    );
  });
});
