import fc from 'fast-check';
import { Registry } from 'prom-client';
import { expect, test } from 'vitest';
import { FleetMetrics } from '../../services/web/src/metrics/fleet.ts';
import { JobMetrics } from '../../services/web/src/metrics/jobs.ts';
import { LABEL_VALUES_MAX, LabelValues } from '../../services/web/src/metrics/labels.ts';

const at = (seconds: number) => new Date(seconds * 1000).toISOString();

test('labels stay within their cap, and a name that exists keeps its place', () => {
  const names = fc.uniqueArray(fc.nat(300).map(String), { maxLength: 250, size: 'max' });
  fc.assert(
    fc.property(names, names, (first, second) => {
      const values = new LabelValues('source');
      const kept = values.update(first).added.filter((name) => second.includes(name));
      values.update(second);
      const shown = second.filter((name) => values.has(name));
      expect(shown).toEqual(expect.arrayContaining(kept));
      expect(shown).toHaveLength(Math.min(second.length, LABEL_VALUES_MAX.source));
      expect(values.leftOut).toBe(second.length - shown.length);
    }),
    { numRuns: 30 },
  );
});

test('a run and its failed delivery count once, and older runs not at all', async () => {
  const registry = new Registry();
  const jobs = new JobMetrics(registry, () => true, 100_000);
  const old = { run: 'a', slot: at(1), outcome: 'ok', started_at: at(1), ended_at: at(2), delivery: 'failed' };
  const run = { run: 'b', slot: at(200), outcome: 'ok', started_at: at(203), ended_at: at(204) };
  for (const delivery of ['pending', 'failed', 'failed'])
    jobs.update([{ name: 'backup', recent: [old, { ...run, delivery }] }] as never, true);
  const lines = (await registry.metrics()).split('\n');
  for (const line of ['runs_total{outcome="ok"} 1', 'delivery_failures_total 1', 'run_lateness_seconds_sum 3'])
    expect(lines).toContain(`cpr_${line}`);
});

test('a recovery is timed from the first sign of trouble, and a silent agent has no gateway series', async () => {
  const registry = new Registry();
  const fleet = new FleetMetrics(registry, () => true);
  fleet.setFleet({ agents: [{ agent: 'rune', state: 'silent', gateway: null, last_seen: null }] } as never);
  for (const [seconds, outcome] of [
    [10, 'unresponsive'],
    [15, 'stopped'],
    [22, 'running'],
  ] as const)
    fleet.count({ source: 'rune', kind: 'state', outcome, at: at(seconds) } as never);
  const text = await registry.metrics();
  expect(text).toContain('cpr_gateway_recovery_seconds_sum 12\n');
  expect(text).toContain('cpr_daemon_up{agent="rune"} 0\n');
  expect(text).not.toMatch(/^cpr_(gateway_up|heartbeat_age)/m);
});
