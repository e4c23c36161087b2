import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { requireFree } from '../../packages/setup/src/install/server-ports.ts';

test('the server that is being replaced may hold the port, but the address must be of this host', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;

  await expect(requireFree({ host: '127.0.0.1', port }, undefined, 'FILE')).rejects.toThrow(`Port ${port} is taken`);
  await expect(requireFree({ host: '127.0.0.1', port }, process.pid, 'FILE')).resolves.toBeUndefined();
  await expect(requireFree({ host: '203.0.113.77', port }, process.pid, 'FILE')).rejects.toMatchObject({
    message: expect.stringContaining('EADDRNOTAVAIL'),
    nextStep: expect.stringContaining('hostname -I'),
  });
});
