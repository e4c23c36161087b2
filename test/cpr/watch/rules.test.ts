import { GATEWAY_STATES } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextBacklog } from '../../../services/cpr/src/gateway/telegram-queue.ts';
import { describeLines } from '../../../services/cpr/src/last-good/changes.ts';
import { OFFER_WINDOW_MS, shouldSpeak } from '../../../services/cpr/src/watch/election.ts';
import { afterAttempt, decideHealing, FRESH_MEMORY, type Check } from '../../../services/cpr/src/watch/healing.ts';
import { settleMs } from '../../../services/cpr/src/watch/incident.ts';

const RULES = { everyMs: 1000, failures: 3, heal: true, longTurnMs: 10_000 };
const CALM = {
  inTransition: false,
  isFrozen: false,
  inStartGrace: false,
  hasTurnInFlight: false,
  isHeld: false,
  isIncurable: false,
};
const seldom = fc.nat(5).map((n) => n === 0);
const anyCheck = fc.record<Check>({
  state: fc.constantFrom(...GATEWAY_STATES, 'unresponsive', 'unresponsive', 'unresponsive'),
  ...(Object.fromEntries(Object.keys(CALM).map((key) => [key, seldom])) as Record<keyof typeof CALM, typeof seldom>),
});

function verdicts(checks: Check[], rules = RULES) {
  let memory = FRESH_MEMORY;
  return checks.map((check, index) => {
    const decided = decideHealing(memory, check, rules, index * 1000);
    memory = decided.verdict === 'restart' ? afterAttempt(decided.memory, 'ok', rules, index * 1000) : decided.memory;
    return decided.verdict;
  });
}

test('a restart needs healing on, a dead gateway or enough deaf checks since it was well, and no reason to leave it', () => {
  fc.assert(
    fc.property(fc.array(anyCheck, { maxLength: 40, size: 'max' }), fc.boolean(), (checks, heal) => {
      verdicts(checks, { ...RULES, heal }).forEach((verdict, index) => {
        const check = checks[index];
        const isPlainlyDead = check.state === 'dead' && !check.isHeld && !check.isIncurable && !check.inTransition;
        if (verdict !== 'restart') return void expect(heal && isPlainlyDead).toBe(false);
        expect([heal, check.isHeld, check.isIncurable, check.inTransition]).toEqual([true, false, false, false]);
        const sinceWell = checks.slice(
          checks.findLastIndex(({ state }, at) => at < index && state === 'running') + 1,
          index + 1,
        );
        if (check.state !== 'dead')
          expect(sinceWell.filter(({ state }) => state === 'unresponsive').length).toBeGreaterThanOrEqual(
            RULES.failures,
          );
      });
    }),
    { numRuns: 500 },
  );
});

test('a turn in flight excuses deafness for long_turn, and a frozen process not at all', () => {
  const busy = { ...CALM, state: 'unresponsive', hasTurnInFlight: true } as const;
  expect(verdicts(Array(20).fill(busy)).indexOf('restart')).toBe(12);
  expect(verdicts(Array(20).fill({ ...busy, isFrozen: true, inStartGrace: true })).indexOf('restart')).toBe(2);
});

test('a gateway that systemd keeps restarting is reported, and never restarted', () => {
  const round = [
    { ...CALM, state: 'dead', inTransition: true },
    { ...CALM, state: 'degraded', inTransition: true },
  ] as const;
  expect(verdicts([...round, ...round, ...round])).toEqual(['wait', 'wait', 'wait', 'wait', 'report', 'wait']);
});

test('each failed restart doubles the wait, up to five minutes', () => {
  let memory = FRESH_MEMORY;
  const waits = Array.from(
    { length: 11 },
    () => (memory = afterAttempt(memory, 'failed', RULES, 0)).notBeforeMs / 1000,
  );
  expect(waits).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
  expect(decideHealing(memory, { ...CALM, state: 'dead' }, RULES, 299_999).verdict).toBe('report');
});

test('of watchers that hear each other, exactly one speaks', () => {
  const watcher = fc.record({
    name: fc.string({ minLength: 1 }),
    stance: fc.constantFrom('offers', 'alerting', 'alerted'),
  });
  fc.assert(
    fc.property(fc.uniqueArray(watcher, { minLength: 1, selector: ({ name }) => name }), (all) => {
      const speaking = all.filter((self) =>
        shouldSpeak(
          { name: self.name, isSpeaker: self.stance !== 'offers', offeredForMs: OFFER_WINDOW_MS },
          all.filter((other) => other !== self),
        ),
      );
      expect(speaking).toHaveLength(1);
      expect(speaking[0].stance !== 'offers').toBe(all.some(({ stance }) => stance !== 'offers'));
    }),
  );
});

test('a fault that keeps coming back must stay away longer each time', () => {
  const hour = 3_600_000;
  expect(
    [[], [hour], [hour, hour], Array(9).fill(hour), [0]].map((cleared) => settleMs(15_000, cleared, hour)),
  ).toEqual([15_000, 60_000, 240_000, 900_000, 15_000]);
});

test('a backlog is as old as its last fall', () => {
  const since = (counts: number[]) =>
    counts.reduce((backlog, count, at) => nextBacklog(backlog, count, at), undefined as ReturnType<typeof nextBacklog>)
      ?.sinceMs;
  expect(
    [
      [1, 1, 2],
      [3, 2, 2],
      [1, 0, 1],
      [1, 0],
    ].map(since),
  ).toEqual([0, 1, 2, undefined]);
});

test('a changed file is described by line numbers alone', () => {
  const describe = (good: string | undefined, current: string) => describeLines({ path: '/x/bot.conf', good, current });
  expect([describe('a\nb\nc', 'a\nX\nc'), describe('a\nb\nc\nd', 'X\nb\nY\nd'), describe(undefined, 'a')]).toEqual([
    'bot.conf differs at line 2.',
    'bot.conf differs between lines 1 and 3.',
    'bot.conf was added.',
  ]);
});
