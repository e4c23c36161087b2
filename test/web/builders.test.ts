import fc from 'fast-check';
import { expect, test } from 'vitest';
import { attentionOf } from '../../services/web/src/model/attention.ts';
import { incidentsOf } from '../../services/web/src/model/incidents.ts';
import { paged } from '../../services/web/src/model/paging.ts';
import { stripOf } from '../../services/web/src/model/strip.ts';

const NOW = Date.parse('2026-01-02T12:00:30Z');
const DAY = 86_400_000;
const state = fc.constantFrom('running', 'degraded', 'dead', 'unresponsive', 'stopped');
const event = (ms: number, kind: string, outcome: string, more = {}) => ({
  ...{ id: `${ms}`, at: new Date(NOW + ms).toISOString(), source: 'rune', kind, outcome, message: outcome },
  ...more,
});
const RESTART = { command: 'restart-gateway', sender: 'ada' };

test('a strip covers one day with no gap, and ends in the present state', () => {
  const changes = fc.array(fc.tuple(fc.integer({ min: -2 * DAY, max: DAY }), state));
  fc.assert(
    fc.property(changes, fc.nat(2 * DAY), (all, age) => {
      const events = all.sort(([a], [b]) => a - b).map(([ms, outcome]) => event(ms, 'state', outcome));
      const strip = stripOf(events, 'dead', NOW - age, NOW);
      expect(Date.parse(strip.at(-1)!.to) - Date.parse(strip[0].from)).toBe(DAY);
      expect(strip.slice(1).map(({ from }) => from)).toEqual(strip.slice(0, -1).map(({ to }) => to));
      expect(strip.at(-1)!.state).toBe('down');
    }),
  );
});

test('the pages hold each row once', () => {
  fc.assert(
    fc.property(fc.array(fc.nat()), fc.integer({ min: 1, max: 5 }), (rows, size) => {
      const page = (page: number) => paged(rows, { page }, (row) => [row], size);
      expect(Array.from({ length: page(1).pages }, (_, index) => page(index + 1).rows).flat()).toEqual(rows);
    }),
  );
});

test('each agent in trouble needs attention once, the worst first', () => {
  fc.assert(
    fc.property(fc.array(state), (states) => {
      const agents = states.map((state, index) => ({
        agent: `a${index}`,
        state,
        ok: state === 'running',
        namesakes: [],
      }));
      const troubles = { jobs: [], status: null, teams: [], findings: [], blindSpots: ['Lost.', 'Lost.'] };
      const severities = attentionOf({ ...troubles, agents: agents as never }).map(({ severity }) => severity);
      expect(severities).toHaveLength(agents.filter(({ ok }) => !ok).length + 1);
      expect(severities).toEqual([...severities].sort());
    }),
  );
});

test('an incident runs from fault to recovery, and a later restart by hand stands alone', () => {
  const events = [
    event(0, 'state', 'dead'),
    event(1000, 'command', 'ok', RESTART),
    event(2000, 'state', 'running'),
    event(9000, 'command', 'ok', RESTART),
  ];
  expect(incidentsOf(events, new Set(['rune']))).toMatchObject([
    { steps: [{ kind: 'action', by: 'ada' }] },
    { closed_at: events[2].at, steps: [{ kind: 'fault' }, { kind: 'action', by: 'ada' }, { kind: 'recovery' }] },
  ]);
});

test("a watcher's report of a peer's fault is no second incident", () => {
  const relayed = event(500, 'incident', 'opened', { source: 'mink', message: "rune's gateway on vm is dead." });
  const agents = new Set(['rune', 'mink']);
  expect(incidentsOf([event(0, 'state', 'dead'), relayed], agents)).toHaveLength(1);
  expect(incidentsOf([relayed], agents)).toMatchObject([{ agent: 'rune' }]);
});

const told = (ms: number, source: string, outcome: string, message: string) =>
  event(ms, 'incident', outcome, { source, message });
const AGENTS = new Set(['rune', 'mink', 'clomp']);

test('an incident that another watcher takes over stays open, until that one clears it', () => {
  const events = [
    told(0, 'mink', 'opened', 'rune is silent. It was last heard 1m ago.'),
    told(1000, 'clomp', 'taken_over', 'Took over reporting from another watcher: rune is silent.'),
    told(2000, 'clomp', 'cleared', 'rune is back. Its daemon answers.'),
  ];
  expect(incidentsOf(events.slice(0, 2), AGENTS)).toMatchObject([{ agent: 'rune', closed_at: null }]);
  expect(incidentsOf(events, AGENTS)).toMatchObject([
    { closed_at: events[2].at, steps: [{ kind: 'fault' }, { kind: 'alert' }, { kind: 'recovery' }] },
  ]);
});

test("the server's return closes neither the leader's incident nor that of an agent that is not listed", () => {
  const events = [
    told(0, 'mink', 'opened', 'No orchestrator leads, so no job fires. None is heard.'),
    told(1000, 'mink', 'opened', 'gone is silent. It has never been heard from.'),
    told(2000, 'mink', 'opened', 'mink on vm has lost the NATS server. It keeps trying.'),
    told(3000, 'mink', 'cleared', 'mink reaches the NATS server again. All is well.'),
  ];
  expect(incidentsOf(events, AGENTS).map(({ title, closed_at }) => [title, closed_at])).toEqual([
    ['gone is silent', null],
    ['No orchestrator leads, so no job fires', null],
    ['mink on vm has lost the NATS server', events[3].at],
  ]);
});
