import { exchange, newInbox } from '@agent-cpr/bus';
import { expect, test } from 'vitest';
import { startNats } from '../support/nats.ts';

test('a request ends when its connection is lost, rather than never', async () => {
  const server = await startNats();
  const connection = await server.client({ reconnect: false });
  const heard = connection.subscribe('silent', { max: 1 });
  const outcome = exchange(connection, 'silent', newInbox('_INBOX'), {}, 600_000);
  for await (const message of heard) expect(message.json()).toEqual({});
  await server.stop();
  expect(await outcome).toEqual({ kind: 'disconnected' });
});
