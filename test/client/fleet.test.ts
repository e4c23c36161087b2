import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AGENTS_MAX, Census } from '../../packages/client/src/fleet/census.ts';
import { fleetOf } from '../../packages/client/src/fleet/rows.ts';
import { beatOf } from './beats.ts';

const NOON_MS = Date.parse('2026-03-01T12:00:00Z');
const timeAt = (ms: number) => new Date(NOON_MS + ms).toISOString();

/** A census that has heard these beats, each at its time. */
function heard(...beats: [atMs: number, name: string, more?: object][]) {
  const census = new Census();
  for (const [atMs, name, more] of beats) {
    const data = Buffer.from(JSON.stringify(beatOf(name, { at: timeAt(atMs), ...more })));
    census.hear(`mesh.beat.${name}`, data, { steadyMs: atMs, wallMs: NOON_MS + atMs });
  }
  return census;
}

const seenAt = (census: Census, atMs: number, hearing = {}) =>
  fleetOf(census, { isConnected: true, confirmedAtMs: atMs, regainedAtMs: -Infinity, ...hearing }, NOON_MS + atMs);

test('an agent is silent after three missed beats and two seconds, and keeps its last date', () => {
  const census = heard([0, 'rune']);
  expect(seenAt(census, 17_000).agents).toMatchObject([{ state: 'running', ok: true }]);
  expect(seenAt(census, 17_001).agents).toMatchObject([
    { state: 'silent', ok: false, gateway: null, last_seen: timeAt(0), host: 'mink' },
  ]);
});

test('without the server an agent is unknown, and stays so until it has had time to come back', () => {
  const census = heard([0, 'rune']);
  expect(seenAt(census, 60_000, { isConnected: false }).agents[0].state).toBe('unknown');
  expect(seenAt(census, 61_000, { regainedAtMs: 60_000 }).agents[0].state).toBe('unknown');
  expect(seenAt(census, 77_000, { regainedAtMs: 60_000 }).agents[0].state).toBe('silent');
});

test('a restarted daemon is no namesake, but one that beats beside it is', () => {
  const restart: Parameters<typeof heard> = [
    [0, 'rune'],
    [2000, 'rune', { pid: 8, uptime_s: 0 }],
  ];
  expect(seenAt(heard(...restart), 2000).agents).toMatchObject([{ ok: true, uptime_s: 0, namesakes: [] }]);
  expect(seenAt(heard(...restart, [5000, 'rune']), 5000).agents).toMatchObject([
    { ok: false, namesakes: [{ host: 'mink', pid: 8 }], problem: expect.stringContaining('2 daemons') },
  ]);
});

test('a last beat shows a planned stop, until the daemon is back', () => {
  const stop: Parameters<typeof heard> = [
    [0, 'rune'],
    [10, 'rune', { leaving: 'shutdown' }],
  ];
  expect(seenAt(heard(...stop), 90_000).agents).toMatchObject([{ state: 'left', left: 'shutdown', ok: false }]);
  const back = heard(...stop, [90_000, 'rune', { pid: 9, uptime_s: 1 }]);
  expect(seenAt(back, 90_000).agents).toMatchObject([{ state: 'running', left: null, ok: true }]);
});

test("a watcher's date for a silent peer is put right for the watcher's clock", () => {
  fc.assert(
    fc.property(fc.integer({ min: -1e9, max: 1e9 }), (skewMs) => {
      const peers = { clomp: { last_seen: timeAt(skewMs - 60_000), left: false } };
      expect(seenAt(heard([0, 'rune', { at: timeAt(skewMs), peers }]), 0).agents).toMatchObject([
        { agent: 'clomp', state: 'silent', last_seen: timeAt(-60_000) },
        { agent: 'rune', clock_skew_ms: skewMs },
      ]);
    }),
  );
});

test('whatever a field of a beat holds, the beat is either skipped or shown under its subject', () => {
  const value = fc.oneof(
    fc.jsonValue(),
    fc.string().map((last_seen) => ({ clomp: { last_seen, left: true } })),
  );
  fc.assert(
    fc.property(fc.constantFrom(...Object.keys(beatOf(''))), value, (field, content) => {
      const { agents, skipped } = seenAt(heard([0, 'rune', { [field]: content }]), 0);
      expect(agents.filter(({ agent }) => agent === 'rune').length + skipped).toBe(1);
    }),
  );
});

test('the number of agents is bounded, and a fleet that was cut short is not called well', () => {
  const beats = Array.from({ length: AGENTS_MAX + 1 }, (_, at): [number, string] => [0, `agent-${at}`]);
  const { agents, ok, truncated } = seenAt(heard(...beats), 0);
  expect([agents.length, ok, truncated]).toEqual([AGENTS_MAX, false, true]);
});
