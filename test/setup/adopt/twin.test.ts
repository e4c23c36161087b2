import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { editHermesJobs, withTickerHeld } from '@agent-cpr/jobs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  dueOf,
  handBack,
  handOver,
  hasUncountedRun,
  isHandedOver,
  pauseFieldsOf,
  seemsToRun,
} from '../../../packages/setup/src/adopt/twin.ts';
import { scratch, write } from '../../support/scratch.ts';
import { hermesCron, hermesJob, MINUTE_MS } from './support.ts';

const NOW_MS = Date.parse('2031-03-01T12:00:00Z');
const at = (minutes: number) => new Date(NOW_MS + minutes * MINUTE_MS).toISOString();
const run = (minutes: number, more: object = {}) => ({ slot: at(minutes), attempts: 1, outcome: 'ok', ...more });

function handedOver(more: object = {}, schedule = 'every 60m') {
  const job = hermesJob('one', { next_run_at: at(10), ...more });
  const original = structuredClone(job);
  const twin = {
    id: job.id,
    name: 'one',
    isAdded: true,
    schedule,
    timezone: 'America/St_Johns',
    before: pauseFieldsOf(job),
  };
  handOver(job, twin, NOW_MS);
  return { job, twin, original };
}

test('Hermes goes on with the slot after the last that the mesh took, and counts those that started', () => {
  const arbitrary = fc.array(fc.constantFrom('ok', 'failed', 'skipped'), { maxLength: 12 });
  fc.assert(
    fc.property(arbitrary, fc.option(fc.integer({ min: 4, max: 20 })), (outcomes, times) => {
      const { job, twin, original } = handedOver({ repeat: { times, completed: 3 } });
      expect(dueOf(job)?.toISOString()).toBe(at(10));
      const runs = outcomes.map((outcome, index) =>
        run(10 + 60 * index, { outcome, attempts: outcome === 'skipped' ? 0 : 1 }),
      );
      const byHand = run(5000, { by: 'operator' });
      handBack(job, twin, [byHand, ...runs], NOW_MS);
      handBack(job, twin, [byHand, ...runs], NOW_MS);
      if (runs.length === 0) return void expect(job).toEqual(original);
      const completed = 3 + outcomes.filter((outcome) => outcome !== 'skipped').length;
      expect(job.repeat.completed).toBe(completed);
      expect(job.enabled).toBe(completed < (times ?? Infinity));
      if (job.enabled) expect(new Date(job.next_run_at).toISOString()).toBe(at(10 + 60 * runs.length));
    }),
  );
});

test.for([
  ['a range of missed slots', 'every 60m', [run(10, { until: at(130), attempts: 0 })], '2031-03-01T11:40:00-03:30'],
  ['a cron line', '30 9 * * *', [run(60)], '2031-03-02T09:30:00-03:30'],
  ['a one-shot that ran', at(10), [run(10)], null],
  ['a mesh that is gone, before the slot', 'every 60m', undefined, at(10)],
] as const)('after %s, the next slot is right and in the zone of Hermes', ([, schedule, runs, expected]) => {
  const { job, twin } = handedOver({}, schedule);
  handBack(job, twin, runs, NOW_MS);
  expect(job).toMatchObject({ next_run_at: expected, enabled: expected !== null, paused_reason: null });
});

test('a slot that Hermes had let go by is not made up for, and its own pauses are left alone', () => {
  expect(dueOf(handedOver({ next_run_at: at(-121) }).job)).toBeUndefined();
  expect(dueOf(handedOver({ next_run_at: at(-119) }).job)?.toISOString()).toBe(at(-119));
  expect(dueOf(handedOver({ next_run_at: null }).job)).toBeUndefined();
  const { job, twin, original } = handedOver({ enabled: false, state: 'paused', paused_reason: 'Too dear.' });
  expect(isHandedOver(job)).toBe(false);
  handBack(job, twin, [run(10)], NOW_MS);
  expect(job).toEqual(original);
});

test('an edit of jobs.json changes no other byte of what Python wrote', async () => {
  const { home, file, text } = hermesCron(scratch(), []);
  const prompts = fc.sample(fc.string({ unit: 'binary' }), 200);
  const script = `import json, sys
jobs = [dict(id=str(n), prompt=p, chat=1234567890123456789 + n, rate=1.0, tiny=1e-07, skills=[], enabled=True) for n, p in enumerate(json.load(sys.stdin))]
print(json.dumps(dict(jobs=jobs), indent=2), end="")`;
  const written = execFileSync('python3', ['-X', 'utf8', '-c', script], {
    input: JSON.stringify(prompts),
    encoding: 'utf8',
  });
  for (const original of [written, `${written.replaceAll('\n', '\r\n')}\r\n`]) {
    write(file, original);
    await editHermesJobs(home, (jobs) => void (jobs[0].enabled = false));
    expect(text()).toBe(original.replace('"enabled": true', '"enabled": false'));
  }
});

test('while the ticker is held, Hermes cannot take its lock, and a ticker that holds it is waited for', async () => {
  const { home } = hermesCron(scratch(), []);
  let waits = 0;
  const patience = { timeoutMs: 50, onWait: () => void waits++ };
  const tick = () => execFileSync('flock', ['-n', join(home, 'cron/.tick.lock'), 'true']);
  await withTickerHeld(home, patience, async () => {
    expect(tick).toThrow();
    await expect(withTickerHeld(home, patience, async () => undefined)).rejects.toMatchObject({ code: 'busy' });
  });
  expect(waits).toBe(1);
  tick();
});

test.each<[string, string, object, boolean]>([
  ['an interval at rest', 'every 60m', { last_run_at: at(-10), next_run_at: at(50) }, false],
  ['an interval that is due', 'every 60m', { last_run_at: at(-61), next_run_at: at(-1) }, false],
  ['an interval at work', 'every 60m', { last_run_at: at(-70), next_run_at: at(50) }, true],
  ['a new interval', 'every 60m', { created_at: at(-10), next_run_at: at(50.01) }, false],
  ['a first run', 'every 60m', { created_at: at(-70), next_run_at: at(50) }, true],
  ['a cron line at rest', '50 11 * * *', { last_run_at: at(-9), next_run_at: at(1430) }, false],
  ['a cron line at work', '50 11 * * *', { last_run_at: at(-1449), next_run_at: at(1430) }, true],
  ['a run that died hours ago', '0 9 * * *', { last_run_at: at(-1619), next_run_at: at(1260) }, false],
  ['a job put off by hand', 'every 60m', { last_run_at: at(-70), next_run_at: at(5000) }, false],
  ['a job paused at work', 'every 60m', { last_run_at: at(-70), next_run_at: at(50), state: 'paused' }, true],
  ['a job long paused', 'every 60m', { last_run_at: at(-700), next_run_at: at(-640), state: 'paused' }, false],
  ['a job with no times', 'every 60m', { next_run_at: null }, false],
])('tells whether Hermes has yet to count a run of %s', (_, schedule, times, expected) => {
  const [source, job] = [hermesJob('one', times), { schedule, timezone: 'UTC' }];
  expect(hasUncountedRun(source, { ...job, repeat: 2 }, NOW_MS)).toBe(expected);
  expect(hasUncountedRun(source, job, NOW_MS)).toBe(false);
  expect(seemsToRun(source, job, NOW_MS, Date.parse(at(-11)))).toBe(expected);
  expect(seemsToRun(source, job, NOW_MS, Date.parse(at(-9)))).toBe(false);
});

test('a job that the mesh has just run does not seem to run in Hermes once it is back', () => {
  const { job, twin } = handedOver({ last_run_at: at(-700) });
  handBack(job, twin, [run(-10)], NOW_MS);
  expect([Date.parse(job.last_run_at), seemsToRun(job, twin, NOW_MS)]).toEqual([Date.parse(at(-10)), false]);
});
