import type { Job } from '@agent-cpr/calls';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { reportDelivery, takeDelivery } from '../../services/orchestrator/src/rules/deliveries.ts';
import { markLost } from '../../services/orchestrator/src/rules/results.ts';
import { isRunning } from '../../services/orchestrator/src/rules/state.ts';
import { runByHand } from '../../services/orchestrator/src/rules/work.ts';
import { simulation, START_MS } from './simulation.ts';

const EVERY_10S = { schedule: 'every 10s', script: 'true' };
const HALT = { id: 'h', by: 'operator', at: '' };
const one = (more: Job = {}) => simulation({ a: { ...EVERY_10S, ...more } });

test('whatever happens, each slot has one record, starts at most once, and no two runs overlap', () => {
  const policy = fc.record({
    overlap: fc.constantFrom('skip', 'queue', 'replace'),
    catch_up: fc.constantFrom('once', 'skip', 'all'),
  });
  const step = fc.oneof(
    { weight: 5, arbitrary: fc.constantFrom(1, 4, 10, 10, 25, 4000, -35) },
    { weight: 5, arbitrary: fc.constantFrom('claim', 'claim', 'ok', 'failed', 'lost', 'halt', 'worker', 'manual') },
  );
  fc.assert(
    fc.property(policy, fc.array(step, { maxLength: 50, size: 'max' }), (more, steps) => {
      const sim = one(more);
      const started: string[] = [];
      let [seconds, latest] = [0, 0];
      for (const action of steps) {
        if (typeof action === 'number') sim.at((seconds += action));
        else if (action === 'claim') started.push(...[sim.start('a')?.id ?? []].flat());
        else if (action === 'halt') sim.mesh.halt = sim.mesh.halt ? undefined : HALT;
        else if (action === 'worker') sim.mesh.hasWorker = !sim.mesh.hasWorker;
        else if (action === 'lost')
          sim.update('a', (draft) => draft.state.runs.filter(isRunning).forEach((run) => markLost(draft, run, 1)));
        else if (action !== 'manual') sim.end('a', { outcome: action });
        else if (!sim.mesh.halt && (sim.states.get('a')?.runs.length ?? 0) < 100)
          sim.update('a', (draft) => runByHand(draft, 'operator', undefined));
        latest = Math.max(latest, seconds);
        expect(sim.runs('a').filter(isRunning).length).toBeLessThanOrEqual(1);
      }
      expect(new Set(started).size).toBe(started.length);
      const runs = sim.runs('a');
      expect(runs.map(({ number }) => number)).toEqual(runs.map((_, index) => index));
      let expectedMs = START_MS + 10_000;
      for (const run of runs.filter(({ by }) => by === undefined)) {
        expect([run.slotMs, (run.untilMs ?? run.slotMs) - run.slotMs]).toEqual([
          expectedMs,
          ((run.slots ?? 1) - 1) * 10_000,
        ]);
        if (!['ok', 'pending', 'running'].includes(run.outcome)) expect(run.reason).toBeTruthy();
        expectedMs = (run.untilMs ?? run.slotMs) + 10_000;
      }
      expect(expectedMs).toBe(START_MS + (Math.floor(latest / 10) + 1) * 10_000);
    }),
    { numRuns: 200 },
  );
});

test.for([
  ['once', ['10-20 missed', '30 pending']],
  ['skip', ['10-30 missed']],
  ['all', ['10 pending', '20 pending', '30 pending']],
] as const)('after an outage, catch_up: %s', ([catchUp, story]) => {
  const sim = one({ catch_up: catchUp });
  sim.at(38);
  expect(sim.story('a')).toEqual(story);
});

test.for([
  ['skip', ['10 running', '20 skipped', '30 skipped']],
  ['queue', ['10 running', '20 pending', '30 pending']],
  ['replace', ['10 running', '20 cancelled', '30 pending']],
] as const)('while a run goes on, overlap: %s', ([overlap, story]) => {
  const sim = one({ overlap });
  sim.at(10);
  sim.start('a');
  [20, 30].forEach(sim.at);
  expect([sim.story('a'), sim.start('a'), sim.runs('a')[0].stop !== undefined]).toEqual([
    story,
    undefined,
    overlap === 'replace',
  ]);
});

test('slots for which no worker came are one missed range, with one alert', () => {
  const sim = one({ host: 'clomp' });
  sim.mesh.hasWorker = false;
  for (let seconds = 10; seconds <= 200; seconds += 10) sim.at(seconds);
  expect([sim.story('a'), sim.runs('a')[0].reason, sim.alerts.length]).toEqual([
    ['10-190 missed', '200 pending'],
    'No worker came: clomp is not connected.',
    1,
  ]);
});

test('repeat counts the slots that started', () => {
  const sim = one({ repeat: 2 });
  for (const seconds of [10, 20, 30, 40, 50]) {
    sim.at(seconds);
    if (seconds > 10) sim.work('a');
  }
  expect(sim.story('a')).toEqual(['10 missed', '20 ok', '30 ok']);
});

test('retries wait, add up their cost, and are not spent on a refused login', () => {
  const sim = one({ retries: 1, schedule: 'every 100s' });
  sim.at(100);
  sim.work('a', { outcome: 'failed', cost_usd: 1 });
  expect(sim.start('a')).toBeUndefined();
  sim.at(102);
  sim.work('a', { cost_usd: 2 });
  sim.at(200);
  sim.work('a', { outcome: 'failed', failure: 'auth', cost_usd: null });
  sim.at(300);
  expect(sim.runs('a')).toMatchObject([
    { outcome: 'ok', attempts: 2, costUsd: 3 },
    { outcome: 'failed', attempts: 1, costUsd: null },
    { outcome: 'skipped' },
  ]);
});

test('a job that keeps failing backs off, and alerts once until it works again', () => {
  const sim = one({ deliver: ['phone'] });
  for (let seconds = 10; seconds <= 110; seconds += 10) {
    sim.at(seconds);
    sim.work('a', { outcome: seconds < 110 ? 'failed' : 'ok' });
  }
  expect(sim.story('a').slice(4)).toEqual([
    '50 failed',
    '60 skipped',
    '70 failed',
    '80 skipped',
    '90 skipped',
    '100 skipped',
    '110 ok',
  ]);
  expect(sim.alerts).toMatchObject([{ title: 'Job a failed on rune', except: ['phone'] }, { severity: 'resolved' }]);
  expect(sim.runs('a').filter(({ deliveries }) => deliveries.length > 0)).toHaveLength(1);
});

test("budgets stop a model's runs until the next day, alert once, and leave scripts alone", () => {
  const sim = simulation({
    a: { ...EVERY_10S, prompt: 'x', budget: { usd_per_day: 2 } },
    b: { ...EVERY_10S, prompt: 'x' },
    c: EVERY_10S,
  });
  sim.mesh.limitUsd = 5;
  for (const seconds of [10, 20, 30, 40]) {
    sim.at(seconds);
    for (const name of 'abc') sim.work(name, { cost_usd: name === 'c' ? 0 : 1 });
  }
  expect([...'abc'].map((name) => sim.runs(name).filter(({ outcome }) => outcome === 'ok').length)).toEqual([2, 3, 4]);
  expect(sim.alerts.map(({ title }) => title)).toEqual([
    'Job a has reached its daily budget',
    'The mesh has reached its daily budget',
  ]);
  sim.mesh.limitUsd = undefined;
  sim.at(86_400);
  expect(sim.start('a')).toBeDefined();
});

test('a delivery whose parcel was lost is offered again after the time that its worker named', () => {
  const sim = one({ deliver: ['phone'], schedule: 'every 100s' });
  sim.at(100);
  sim.work('a', { output: 'hi', quiet: false });
  const take = () => sim.update('a', (draft) => takeDelivery(draft, 'rune', 10_000)?.delivery.target);
  const offers = [100, 109, 110].map((second) => (sim.at(second), take()));
  expect(offers).toEqual(['phone', undefined, 'phone']);
});

test('a delivery is retried by itself, and one that fails is never shown as delivered', () => {
  const sim = one({ deliver: ['phone', 'local'], schedule: 'every 100s' });
  sim.at(100);
  sim.work('a', { output: 'hi', quiet: false });
  const attempt = (outcome: 'delivered' | 'retry' | 'failed') =>
    sim.update('a', (draft) => {
      const due = takeDelivery(draft, 'rune');
      if (due)
        reportDelivery(draft, 'rune', {
          job: 'a',
          run: due.run.id,
          target: due.delivery.target,
          outcome,
          reason: 'no such chat',
        });
      return due?.delivery.target;
    });
  expect([attempt('retry'), attempt('delivered'), attempt('delivered')]).toEqual(['phone', 'local', undefined]);
  sim.at(102);
  expect(attempt('failed')).toBe('phone');
  expect(sim.runs('a')).toMatchObject([
    { outcome: 'ok', attempts: 1, deliveries: [{ status: 'failed', attempts: 2 }, { status: 'delivered' }] },
  ]);
  expect([sim.states.get('a')!.recent[0].delivery, sim.alerts]).toMatchObject(['failed', [{ except: ['phone'] }]]);
});

describe('after', () => {
  test('waits for the upstream of the same slot, even when visited first, and is skipped when that fails', () => {
    const sim = simulation({ down: { ...EVERY_10S, after: ['up'] }, up: EVERY_10S });
    for (const [seconds, outcome] of [
      [10, 'ok'],
      [20, 'failed'],
    ] as const) {
      sim.at(seconds);
      expect(sim.start('down')).toBeUndefined();
      sim.work('up', { outcome });
      sim.work('down');
    }
    expect([sim.story('down'), sim.runs('down')[1].reason]).toEqual([
      ['10 ok', '20 skipped'],
      expect.stringContaining('ended as failed'),
    ]);
  });

  test.for([
    [undefined, ['10 skipped', '20 skipped', '30 ok', '40 skipped', '50 skipped']],
    ['15s', ['10 skipped', '20 skipped', '30 ok', '40 ok', '50 skipped']],
  ] as const)('with max_age %s', ([maxAge, story]) => {
    const sim = simulation({
      up: { ...EVERY_10S, schedule: 'every 30s' },
      down: { ...EVERY_10S, after: ['up'], max_age: maxAge },
    });
    for (const seconds of [10, 20, 30, 40, 50]) {
      sim.at(seconds);
      for (const name of ['up', 'down']) sim.work(name);
    }
    expect(sim.story('down')).toEqual(story);
  });

  test('gives up after after_timeout', () => {
    const sim = simulation({
      up: { ...EVERY_10S, schedule: 'every 100s' },
      down: { ...EVERY_10S, schedule: 'every 100s', after: ['up'], after_timeout: '5s' },
    });
    sim.at(100);
    sim.start('up');
    sim.at(106);
    expect(sim.runs('down')).toMatchObject([{ outcome: 'skipped', reason: 'up did not end within 5s.' }]);
  });

  test('without a schedule runs on each success, and a job after that one waits for the whole chain', () => {
    const sim = simulation({
      last: { ...EVERY_10S, after: ['middle'] },
      middle: { script: 'true', after: ['first'] },
      first: EVERY_10S,
    });
    for (const [seconds, outcome] of [
      [10, 'ok'],
      [20, 'failed'],
      [30, 'ok'],
    ] as const) {
      sim.at(seconds);
      sim.work('first', { outcome });
      sim.at(seconds + 1);
      for (const name of ['middle', 'last']) sim.work(name);
    }
    expect([sim.story('middle'), sim.story('last')]).toEqual([
      ['10 ok', '30 ok'],
      ['10 ok', '20 skipped', '30 ok'],
    ]);
  });
});
