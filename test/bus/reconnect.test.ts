import { connectBus } from '@agent-cpr/bus';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startNats } from '../support/nats.ts';
import { eventually } from '../support/scratch.ts';

async function lasting(servers: string[]) {
  const connection = await connectBus({ servers }, { label: 'test', reconnect: true });
  onTestFinished(() => connection.close());
  onTestFinished(() => void vi.useRealTimers());
  const seen: string[] = [];
  void (async () => {
    for await (const { type } of connection.status()) seen.push(type);
  })();
  return { connection, seen };
}

test('a silent server is left for another, even with more sent to it than the socket holds', async () => {
  const servers = [await startNats(), await startNats()];
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  const { connection, seen } = await lasting(servers.map(({ url }) => url));
  const silent = servers.find(({ port }) => port === connection.info?.port)!;
  process.kill(silent.pid, 'SIGSTOP');
  for (let mib = 0; mib < 32; mib++) connection.publish('results', new Uint8Array(1024 * 1024));
  vi.advanceTimersByTime(15_000);
  await eventually(() => expect(seen).toContain('staleConnection'));
  await eventually(() => expect(seen).toContain('disconnect'));
  process.kill(silent.pid, 'SIGKILL');
  await eventually(() => expect(seen).toContain('reconnect'));
  expect(connection.info?.port).not.toBe(silent.port);
});

test('a clock that steps back does not put off reconnecting', async () => {
  const server = await startNats();
  const { seen } = await lasting([server.url]);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() - 3_600_000, shouldAdvanceTime: true });
  await server.stop();
  await startNats({ port: server.port });
  await eventually(() => expect(seen).toContain('reconnect'));
});

test('a server in lame duck mode is left for another', async () => {
  const config = 'lame_duck_grace_period: "1ms"';
  const servers = [await startNats({ config }), await startNats({ config })];
  const { connection, seen } = await lasting(servers.map(({ url }) => url));
  const leaving = servers.find(({ port }) => port === connection.info?.port)!;
  process.kill(leaving.pid, 'SIGUSR2');
  await eventually(() => expect(seen).toContain('reconnect'));
  expect(connection.info?.port).not.toBe(leaving.port);
});
