import { LIMITS } from '@agent-cpr/protocol';
import { currentPlatforms } from '@agent-cpr/hermes';
import { Throttle } from '@agent-cpr/runtime';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assess, withCauses } from '../../services/cpr/src/gateway/assess.ts';
import type { Facts } from '../../services/cpr/src/gateway/facts.ts';
import { judgeClaim } from '../../services/cpr/src/gateway/identify.ts';
import { budgetWaitMs } from '../../services/cpr/src/repairs/budget.ts';

const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined });

const anyFacts = fc.record({
  agent: fc.constant('rune'),
  place: fc.constant('/home'),
  whenAbsent: fc.constant({ message: 'Nothing there.' }),
  claims: fc.record({
    exists: fc.boolean(),
    pids: fc.constant([]),
    shouldRun: fc.boolean(),
    exitReason: maybe(fc.string()),
    problems: fc.array(fc.string(), { maxLength: 1 }),
  }),
  live: maybe(
    fc.record({
      process: fc.record({ pid: fc.nat(), condition: fc.constantFrom('alive', 'frozen') }),
      ageMs: fc.nat(),
      signs: fc.subarray([
        { says: 'deaf', code: 'd', message: '' },
        { says: 'ailing', code: 'a', message: '' },
      ]),
      inStartGrace: fc.boolean(),
      health: fc.constantFrom(
        undefined,
        { outcome: 'hung', afterMs: 1 },
        { outcome: 'refused', reason: 'x' },
        ...[200, 404, 503].map((status) => ({ outcome: 'answered', status })),
      ),
      report: fc.record({
        phase: fc.constantFrom('starting', 'running', 'draining'),
        platforms: fc.dictionary(
          fc.constantFrom('a', 'b'),
          fc.record({ state: fc.constantFrom('connected', 'fatal', 'not_loaded') }),
        ),
      }),
    }),
  ),
  refuted: maybe(
    fc.record({ claim: fc.constant({ file: 'f', pid: 9 }), verdict: fc.constantFrom('gone', 'zombie', 'reused') }),
  ),
  unit: maybe(
    fc.record({
      activeState: fc.constantFrom('active', 'inactive', 'failed', 'activating', 'deactivating'),
      wasStopped: fc.boolean(),
    }),
  ),
  repair: fc.constantFrom(undefined, 'under_way', 'failed'),
}) as unknown as fc.Arbitrary<Facts>;

test('a state is up exactly when a process lives, running only when nothing failed, and every finding has a next step', () => {
  fc.assert(
    fc.property(anyFacts, fc.boolean(), (facts, isDiskFull) => {
      const { state, findings, responsive } = withCauses(assess(facts), facts, isDiskFull);
      const { live } = facts;
      expect(['running', 'degraded', 'unresponsive'].includes(state)).toBe(live !== undefined);
      expect(findings.every(({ next_step }) => next_step)).toBe(true);
      if (responsive) expect(live?.health?.outcome).toBe('answered');
      if (state !== 'running') return void expect(findings).not.toEqual([]);
      expect([live!.process.condition, live!.report.phase, live!.health?.outcome ?? 'answered']).toEqual([
        'alive',
        'running',
        'answered',
      ]);
      expect(Object.values(live!.report.platforms).filter((platform) => platform.state !== 'connected')).toEqual([]);
    }),
    { numRuns: 2000 },
  );
});

test.for([
  ['the same start time', 50, { startedMs: 9000 }, 'gateway'],
  ['another start time', 51, {}, 'reused'],
  ['the same numbers after a reboot', 50, { bootedMs: 6000 }, 'reused'],
  ['the same numbers after the clock jumped ahead', 50, { bootedMs: 6000, looksLikeGateway: true }, 'gateway'],
  ['a bare pid whose process is older than the file', undefined, {}, 'gateway'],
  ['a bare pid whose process is younger than the file', undefined, { startedMs: 9000 }, 'reused'],
  ['a bare pid of some other program', undefined, { looksLikeGateway: false }, 'reused'],
] as const)('a claim with %s', ([, startTicks, change, verdict]) => {
  const entry = { pid: 9, startTicks: 50, parentPid: 1, condition: 'alive' } as const;
  expect(
    judgeClaim(
      { file: 'f', pid: 9, startTicks, writtenMs: 5000 },
      { entry, startedMs: 4000, bootedMs: 0, looksLikeGateway: undefined, ...change },
    ),
  ).toBe(verdict);
});

test('platform entries from before this process do not count', () => {
  const entry = (updatedMs: number) => ({ state: 'connected', error: undefined, updatedMs });
  const platforms = currentPlatforms({ old: entry(1000), gone: entry(1000), fresh: entry(6000) }, ['old'], 5000);
  expect(Object.entries(platforms).map(([name, { state }]) => `${name} ${state}`)).toEqual([
    'old not_loaded',
    'fresh connected',
  ]);
});

test('no window holds more restarts than the budget, and the stated wait is exact', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 4 }), fc.array(fc.nat(400)), (restarts, gaps) => {
      const budget = { restarts, perMs: 1000 };
      const made: number[] = [];
      let nowMs = 0;
      for (const gap of gaps) {
        const waitMs = budgetWaitMs(made, budget, (nowMs += gap));
        if (waitMs === 0) made.push(nowMs);
        else
          expect([budgetWaitMs(made, budget, nowMs + waitMs - 1), budgetWaitMs(made, budget, nowMs + waitMs)]).toEqual([
            1, 0,
          ]);
        expect(made.filter((atMs) => nowMs - atMs < 1000).length).toBeLessThanOrEqual(restarts);
      }
    }),
  );
  expect(budgetWaitMs([9e12], { restarts: 1, perMs: 1000 }, 0)).toBe(0);
});

test("one sender's flood leaves the others their turn, and its own returns with time", () => {
  const throttle = new Throttle();
  const burst = (sender: string, nowMs: number) => {
    let count = 0;
    for (let release; (release = throttle.admit(sender, nowMs)); count++) release();
    return count;
  };
  expect([burst('a', 0), burst('b', 0), burst('a', 1000)]).toEqual([
    LIMITS.requestBurst,
    LIMITS.requestBurst,
    LIMITS.requestsPerSecond,
  ]);
});
