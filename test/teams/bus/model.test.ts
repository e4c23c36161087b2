import fc from 'fast-check';
import { expect, test } from 'vitest';
import { idsOf, openBus } from './support.ts';

const agent = fc.constantFrom('a', 'b', 'x y.*>');
const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 2 });
const priority = fc.integer({ min: 1, max: 4 });
const rarely = fc.constantFrom(false, false, false, true);
const sending = fc.record({
  op: fc.constant('send'),
  from: agent,
  to: fc.oneof(agent, fc.constantFrom('ALL', '*')),
  priority,
  ttl: maybe(fc.integer({ min: 1, max: 20 })),
});
const receiving = fc.record({
  op: fc.constant('recv'),
  as: agent,
  limit: maybe(fc.nat(3)),
  priority_min: maybe(priority),
  ago: maybe(fc.nat(10)),
  all: rarely,
  include_self: rarely,
  peek: rarely,
  dies: rarely,
});
const step = fc.oneof(
  { weight: 5, arbitrary: sending },
  { weight: 4, arbitrary: receiving },
  { weight: 2, arbitrary: fc.record({ op: fc.constantFrom('register', 'register', 'unregister'), id: agent }) },
);

test('any run of sends, reads, deaths, expiries and registrations matches a plain model', () =>
  fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 60, size: 'max' }), async (steps) => {
      const bus = await openBus(['a', 'b']);
      const agents = new Set(['a', 'b']);
      let messages = [];
      let sent = 0;
      const inbox = ({ as, all, include_self, priority_min = 4, since = 0, limit }) =>
        messages
          .filter((one) => (one.to === as || one.isToAll) && (include_self || one.from !== as))
          .filter((one) => (all || !one.readBy.has(as)) && one.priority <= priority_min && one.at > since)
          .sort((one, other) => one.priority - other.priority || one.id - other.id)
          .slice(0, limit || undefined);
      for (const { op, ...params } of steps) {
        const now = (bus.clock.ms += 1000) / 1000;
        messages = messages.filter(({ at, ttl = Infinity }) => at + ttl > now);
        if (op === 'register' || op === 'unregister') {
          await bus.ask(op, { ...params, upsert: true });
          agents[op === 'register' ? 'add' : 'delete'](params.id);
        } else if (op === 'send') {
          const isToAll = ['ALL', '*'].includes(params.to);
          if (agents.has(params.from) && (isToAll || agents.has(params.to))) {
            expect((await bus.send('hi', params)).id).toBe(++sent);
            messages.push({ ...params, id: sent, isToAll, at: now, readBy: new Set() });
          } else await expect(bus.send('hi', params)).rejects.toThrow(/^unknown (sender|recipient)/);
        } else if (agents.has(params.as)) {
          const asked = { ...params, reader: 'r', since: params.ago === undefined ? undefined : now - params.ago };
          const due = inbox(asked);
          expect(idsOf(await bus.list('recv', asked))).toEqual(idsOf(due));
          const confirms = !params.dies && !params.peek;
          await bus.ask(confirms ? 'confirm' : 'give-back', { ...asked, ids: idsOf(due) });
          if (confirms) for (const one of due) one.readBy.add(params.as);
        } else await expect(bus.read(params.as)).rejects.toThrow(/^unknown agent/);
        expect(idsOf(await bus.list('peek', { limit: 1000 }))).toEqual(idsOf(messages));
        expect(idsOf(await bus.list('list'))).toEqual([...agents]);
        for (const as of agents) expect(await bus.ask('wait', { as })).toEqual({ unread: inbox({ as }).length });
      }
      bus.engine.close();
    }),
    { numRuns: 30 },
  ));
