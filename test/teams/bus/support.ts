import { randomUUID } from 'node:crypto';
import { BusEngine } from '@agent-cpr/teams';

/** A project whose clock the test moves. */
export async function openBus(agents = ['alice', 'bob'], path = ':memory:') {
  const clock = { ms: 1_800_000_000_000 };
  const engine = await BusEngine.open(path, 'demo', 'operator', () => clock.ms);
  const ask = async (op, params = {}, caller = {}) =>
    JSON.parse(JSON.stringify(await engine.handle(op, params, { login: 'operator', ...caller })));
  for (const id of agents) await ask('register', { id });
  const pages = async (op, params) => {
    const all = [await ask(op, params)];
    while (all.at(-1).next) all.push(await ask(op, { ...params, cursor: all.at(-1).next }));
    return all;
  };
  const list = async (op, params = {}) => (await pages(op, params)).flatMap((page) => page.items);
  const send = (body, more = {}, caller = {}) => ask('send', { from: 'alice', to: 'bob', body, ...more }, caller);
  const read = async (as, more = {}) => {
    const reader = randomUUID();
    const messages = await list('recv', { as, reader, ...more });
    if (!('peek' in more && more.peek)) await ask('confirm', { as, reader, ids: idsOf(messages) });
    return messages;
  };
  return { engine, clock, ask, pages, list, send, read };
}

export const idsOf = (rows) => rows.map(({ id }) => id);
