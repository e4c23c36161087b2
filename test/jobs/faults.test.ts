import type { Job } from '@agent-cpr/calls';
import { isBuiltInTarget, jobFaults, needsHost, pipelineFaults } from '@agent-cpr/jobs';
import { expect, test } from 'vitest';

const job: Job = { schedule: 'every 5m', script: 'date' };

test.each<[Job, RegExp]>([
  [{ script: ' ' }, /neither a script nor a prompt/],
  [{ schedule: undefined, after: [] }, /neither a schedule nor after/],
  [{ schedule: '30m' }, /"in 30m" to run once, or "every 30m"/],
  [{ schedule: 'in 2h', repeat: 3 }, /Remove repeat to run once.*"every 2h" to run 3 times/],
  [{ schedule: 'in 2h', repeat: 0 }, /for ever/],
  [{ timezone: 'berlin' }, /Did you mean Europe\/Berlin/],
  [{ timezone: 'BST' }, /IANA name/],
  [{ timezone: '+02:00' }, /IANA name/],
  [{ model: 'small' }, /model but no prompt/],
  [{ agent: { command: 'cat' } }, /agent but no prompt/],
  [{ deliver: ['origin'] }, /has no origin/],
  [{ prompt: 'Go.', toolsets: ['file', 'CronJob'] }, /Remove cronjob/],
  [{ env: { NATS_URL: 'x' } }, /NATS_URL/],
  [{ max_age: '1h' }, /max_age but no after/],
])('%j is one fault', (change, fault) => {
  expect(jobFaults({ ...job, ...change })).toEqual([expect.stringMatching(fault)]);
});

test('a past time is a fault only when the time is given', () => {
  const past = { ...job, schedule: '2020-01-01', repeat: 1 };
  expect(jobFaults(past)).toEqual([]);
  expect(jobFaults(past, Date.UTC(2021, 0))).toEqual([expect.stringContaining('in the past')]);
});

test('an unknown upstream is named with the likely one', () => {
  expect(pipelineFaults({ collect: job, report: { after: ['colect'], context_from: ['constructor'] } })).toEqual([
    expect.stringMatching(/^report: .*colect.*Did you mean collect\?/),
    expect.stringMatching(/^report: .*context_from names constructor/),
  ]);
});

test('a cycle through either key is shown, but a job may read its own last output', () => {
  expect(pipelineFaults({ a: { after: ['b'] }, b: { context_from: ['c'] }, c: { after: ['a'] } })).toEqual([
    expect.stringContaining('a -> b -> c -> a'),
  ]);
  expect(pipelineFaults({ a: { after: ['a'] } })).toEqual([expect.stringContaining('a -> a')]);
  expect(pipelineFaults({ a: { context_from: ['a'] }, b: { after: ['a', 'c'] }, c: { after: ['a'] } })).toEqual([]);
});

test('a cycle of 20,000 jobs is one short fault', () => {
  const ring = Array.from({ length: 20_000 }, (_, index) => [`j${index}`, { after: [`j${(index + 1) % 20_000}`] }]);
  expect(pipelineFaults(Object.fromEntries(ring))).toEqual([expect.stringContaining('j11 -> 19988 more -> j0.')]);
});

test("a job needs a host when it depends on one's files", () => {
  const relative = ['./a', '../a b', 'bin/check --all', 'check.sh', '"./a b.sh"', 'report.py | head'];
  const others = ['df -h /srv', '/opt/a.sh', '~/a.sh', 'A=b/c date', '#!/bin/sh\ndate', 'python3.11 -V'];
  expect([...relative, ...others].filter((script) => needsHost({ script }))).toEqual(relative);
  for (const key of ['workdir', 'run_as', 'identity', 'hermes_home']) expect(needsHost({ [key]: 'x' })).toBe(true);
});

test("Hermes' platforms are targets, with or without a chat", () => {
  const targets = ['local', 'all', 'telegram', 'telegram:-100:17', 'matrix:!a:b.org'];
  expect([...targets, 'phone', 'telegram:', 'local:x'].filter(isBuiltInTarget)).toEqual(targets);
});

test.each(['every 1M', ' Every  3 M', 'in 2M', '@every 1M2d'])(
  '"%s" is refused when new, and opens when stored',
  (schedule) => {
    expect(jobFaults({ ...job, schedule }, 0)).toEqual([
      expect.stringMatching(/minutes or months.*\dm" for minutes.*@monthly/s),
    ]);
    expect(jobFaults({ ...job, schedule })).toEqual([]);
  },
);

test.each(['every 1m', 'EVERY 5 MIN', 'every 1H30M', 'every 2 Minutes'])('"%s" has one meaning', (schedule) => {
  expect(jobFaults({ ...job, schedule }, 0)).toEqual([]);
});
