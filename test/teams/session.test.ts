import {
  commitClaimIn,
  decideSession,
  DEFAULT_KIT,
  falseClaims,
  FINISH_GRACE_MS,
  parseTemplate,
  PLACEHOLDERS,
  renderKit,
  sessionLimits,
  sumOfCosts,
  taskOf,
  type KitValues,
} from '@agent-cpr/teams';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';

describe('the decision', () => {
  const limits = { target: 3, timeMs: 100_000, spendUsd: 10, lastLookMs: 30_000, silenceMs: 50_000 };
  const builder = { id: 'b', isReviewer: false, isRunning: true, isCapped: false, silentMs: 0 };
  const reviewer = { ...builder, id: 'r', isReviewer: true };
  const gone = { ...builder, isRunning: false };
  const calm = { members: [builder, reviewer], commits: 0, spentUsd: 0, workedMs: 0 };
  const anyFacts = fc.record({
    members: fc.uniqueArray(
      fc.record({
        id: fc.string(),
        isReviewer: fc.boolean(),
        isRunning: fc.boolean(),
        isCapped: fc.boolean(),
        silentMs: fc.nat(70_000),
      }),
      { minLength: 1, maxLength: 4, selector: ({ id }) => id },
    ),
    commits: fc.nat(5),
    spentUsd: fc.nat(12),
    workedMs: fc.nat(120_000),
    sinceTargetMs: fc.option(fc.nat(40_000), { nil: undefined }),
  });

  test.each([
    ['goes on', {}, { kind: 'go-on', dismiss: [] }],
    ['goes on while one member is left', { members: [gone, reviewer] }, { kind: 'go-on', dismiss: [] }],
    ['announces the target', { commits: 3 }, { kind: 'announce-target' }],
    [
      'stops only the builder after its grace',
      { commits: 3, sinceTargetMs: FINISH_GRACE_MS },
      { dismiss: [{ id: 'b' }] },
    ],
    ['ends after the last look', { commits: 3, sinceTargetMs: 30_000 }, { end: 'target' }],
    ['ends when the members are gone', { commits: 2, members: [gone] }, { end: 'members_gone' }],
    ['takes a capped member for the spend limit', { members: [{ ...gone, isCapped: true }] }, { end: 'spend_limit' }],
    ['ends at the time limit', { workedMs: 100_000 }, { end: 'time_limit' }],
    ['ends at the spend limit', { spentUsd: 10 }, { end: 'spend_limit' }],
    ['gives up a silent member', { members: [{ ...builder, silentMs: 50_000 }] }, { dismiss: [{ state: 'dead' }] }],
  ])('%s', (_, facts, step) => expect(decideSession({ ...calm, ...facts }, limits)).toMatchObject(step));

  test('it ends exactly at a limit or with nobody left, and says target exactly when that is reached', () =>
    fc.assert(
      fc.property(anyFacts, (facts) => {
        const step = decideSession(facts, limits);
        const isOver = facts.spentUsd >= 10 || facts.workedMs >= 100_000 || (facts.sinceTargetMs ?? 0) >= 30_000;
        expect(step.kind === 'end').toBe(isOver || !facts.members.some(({ isRunning }) => isRunning));
        if (step.kind === 'end') expect(step.end === 'target').toBe(facts.commits >= 3);
      }),
    ));

  test('it dismisses only running members, and a reviewer only when it hangs', () =>
    fc.assert(
      fc.property(anyFacts, (facts) => {
        const step = decideSession(facts, limits);
        for (const { id } of step.kind === 'go-on' ? step.dismiss : []) {
          const { isRunning, isReviewer, silentMs } = facts.members.find((member) => member.id === id)!;
          expect(isRunning && (!isReviewer || silentMs >= 50_000)).toBe(true);
        }
      }),
    ));
});

test('earlier commits count only on the same visit, and the lower spend limit holds', () => {
  const team = { projects: '/p', members: {}, target_commits: 5, max_usd: 4 };
  const order = { project: 'a', moves_on: false, commits: 2, use_fallback: false };
  expect(sessionLimits({}, team, order, 'a')).toMatchObject({ target: 3, spendUsd: 4 });
  expect(sessionLimits({}, team, { ...order, budget_usd: 1 }, 'b')).toMatchObject({ target: 5, spendUsd: 1 });
  expect(sessionLimits({}, team, { ...order, moves_on: true }, 'a').target).toBe(5);
  expect(sessionLimits({}, team, { ...order, commits: 9 }, 'a').target).toBe(1);
});

test('a cost is unknown only when nothing of it is known', () =>
  expect([[], [0], [0, null], [2, null, 1]].map(sumOfCosts)).toEqual([0, 0, null, 3]));

test('a claim is false when git lacks its id, or when it gives none and no commit is left over', () => {
  const bodies = [
    'COMMIT: abc1234 fix',
    '**commit:** fix in 99fe0aa',
    'COMMIT: defaced? no',
    'COMMIT: one',
    'no COMMIT: x',
  ];
  const claims = [...bodies, 'COMMIT: fix the defaced page'].flatMap((body) => commitClaimIn('b', body) ?? []);
  expect(claims.map(({ id }) => id)).toEqual(['abc1234', '99fe0aa', 'defaced', undefined, undefined]);
  expect(falseClaims(claims, ['99fe0aa', 'defaced'], 2)).toEqual([
    'b: COMMIT:** fix in 99fe0aa',
    'b: COMMIT: defaced? no',
    'b: COMMIT: fix the defaced page',
  ]);
});

describe('a kit', () => {
  const values = Object.fromEntries(PLACEHOLDERS.map((name) => [name, `<${name}>`])) as KitValues;

  test('the default is filled in whole', () => {
    const kit = renderKit(parseTemplate(DEFAULT_KIT, 'default'), values);
    expect(kit).not.toContain('{{');
    expect(kit).toContain('after 14 iterations, or after 3 empty receives');
  });

  test('a template may have a byte order mark, CRLF, spaces, capitals and escaped braces', () =>
    expect(renderKit(parseTemplate('\uFEFF{{ ID }}\r\n\\{{x}} {"a":{"b":1}}', 'k'), values)).toBe(
      '<id>\n{{x}} {"a":{"b":1}}',
    ));

  test.each([
    ['{{id}} {{repo}} {{constructor}}', 'unknown placeholders: {{repo}}, {{constructor}}'],
    [' \r\n', 'is empty'],
    ['h\0i\0', 'is not UTF-8'],
  ])('%j is refused', (text, words) => expect(() => parseTemplate(text, 'k')).toThrow(words));

  test('a value is never read as a template', () =>
    fc.assert(
      fc.property(fc.string(), (text) => {
        const task = `${text}{{id}}$&`;
        expect(renderKit('{{task}}', { ...values, task })).toBe(task);
      }),
    ));

  test('a role of its own needs a task', () => {
    expect(taskOf('Builder', { agent: 'pi' })).toContain('regression');
    expect(() => taskOf('scribe', { agent: 'pi' })).toThrow('scribe has no task');
  });
});
