import { expect, test } from 'vitest';
import { ownServerIn } from '../../services/orchestrator/src/server/examine.ts';

const CLUSTER = ['tls://10.0.0.5:4222', 'tls://10.0.0.6:4222', 'tls://110.0.0.6:4222'];
const member =
  'server_name: "n2"\nlisten: "0.0.0.0:4222"\ncluster {\n  listen: "0.0.0.0:6222"\n  advertise: "10.0.0.6:6222"\n}';

test("a cluster's server is known by the address that it advertises", () => {
  expect(ownServerIn(member, CLUSTER.toReversed())).toEqual({ name: 'n2', url: 'tls://10.0.0.6:4222' });
});

test('a lone server is known by its port, and is not ours once the config names another', () => {
  const lone = 'server_name: "n1"\r\nlisten: "0.0.0.0:4223"\r\n';
  expect(ownServerIn(lone, ['tls://mink:4223'])).toEqual({ name: 'n1', url: 'tls://mink:4223' });
  expect(ownServerIn(lone, ['tls://mink:4222'])).toBeUndefined();
  expect(ownServerIn('port: 4222', ['nats://127.0.0.1:4222'])).toBeUndefined();
});
