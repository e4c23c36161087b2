import { loadConfig } from '@agent-cpr/config';
import { expect, test } from 'vitest';
import { changeHandlers } from '../../services/orchestrator/src/calls/changes.ts';
import { openCore } from '../../services/orchestrator/src/core.ts';
import { Tickets } from '../../services/orchestrator/src/tickets.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { scratch } from '../support/scratch.ts';

const at = (steadyMs: number, wallMs = steadyMs) => ({ steadyMs, wallMs });

test("a ticket is its issuer's alone, and ends by either clock", () => {
  const tickets = new Tickets(at(0));
  const ticket = tickets.issue(5000, at(0));
  expect([tickets.isOurs(ticket), new Tickets(at(0)).isOurs(ticket)]).toEqual([true, false]);
  expect(() => tickets.requireFresh(ticket, at(5000))).not.toThrow();
  for (const late of [at(5001, 0), at(1, 5001)]) expect(() => tickets.requireFresh(ticket, late)).toThrow('too late');
  expect(() => tickets.requireFresh(ticket.replace(/\d+$/, 'x'), at(0))).toThrow('too late');
});

test('a change with no ticket is refused just after a freeze, and at no other time', () => {
  const tickets = new Tickets(at(0));
  for (let ms = 0; ms <= 60_000; ms += 1000) tickets.pulse(at(ms));
  expect(() => tickets.requireFresh(undefined, at(60_500))).not.toThrow();
  tickets.pulse(at(90_000));
  expect(() => tickets.requireFresh(undefined, at(90_005))).toThrow('Nothing was changed');
  expect(() => tickets.requireFresh(undefined, at(91_500))).not.toThrow();
});

test('a change that loses a race is not tried again once its caller has given up', async () => {
  const nats = await startNats({ config: `jetstream { store_dir: "${scratch()}", max_file_store: 2G }` });
  const config = await loadConfig({}, account().env);
  const core = await openCore(await nats.client(), { config: () => config } as never);
  await core.streams.ensure(1);
  await core.mirror.verify();
  const apply = (name: string) => {
    let tries = 0;
    const jobs = { [name]: { schedule: 'every 1d', script: 'true', host: 'rune' } };
    const requireWaiting = () => expect(++tries, 'gave up').toBe(1);
    return changeHandlers.apply(core, { jobs }, { sender: 'operator', reach: 'any', requireWaiting });
  };
  await expect(Promise.all([apply('a'), apply('b')])).rejects.toThrow('gave up');
  await core.mirror.sync();
  expect(core.catalog.jobs.size).toBe(1);
});
