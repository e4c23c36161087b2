import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { eventually } from './scratch.ts';

/** An HTTP server on loopback that ends with the test. */
export async function serveHttp(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A webhook that keeps the alerts it gets, and the config that sends them there. */
export async function pager() {
  const alerts: Record<string, string>[] = [];
  const url = await serveHttp(async (request, response) => {
    alerts.push((await json(request)) as Record<string, string>);
    response.end();
  });
  const stages = () => alerts.map(({ subject, stage }) => `${subject} ${stage}`);
  const expectStages = (...expected: string[]) => eventually(() => expect(stages()).toEqual(expected));
  return { alerts, stages, expectStages, config: { targets: { phone: { webhook: url } }, alerts: ['phone'] } };
}
