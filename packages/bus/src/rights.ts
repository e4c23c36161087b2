import type { NatsSettings } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import { connectBus, type ConnectOptions } from './connect.ts';

export interface Right {
  subject: string;
  /** What to publish, which must be harmless. Without it, the right is to subscribe. */
  body?: string;
}

/** Tries each right on a connection of its own, and returns those that the server refused. */
export async function deniedOf<Tried extends Right>(
  nats: NatsSettings,
  rights: Tried[],
  options: ConnectOptions,
): Promise<Tried[]> {
  const connection = await connectBus(nats, options);
  const refusals: string[] = [];
  const statuses = connection.status();
  const listening = (async (): Promise<void> => {
    for await (const status of statuses) if (status.type === 'error') refusals.push(status.error.message);
  })();
  try {
    for (const { subject, body } of rights)
      if (body === undefined) connection.subscribe(subject, { callback: () => undefined });
      else connection.publish(subject, body);
    // The server answers in order, so every refusal comes before this.
    await connection.flush();
    await new Promise(setImmediate);
  } finally {
    await connection.close();
    await listening;
  }
  return rights.filter(({ subject, body }) =>
    refusals.some((text) => text.includes(`${body === undefined ? 'Subscription' : 'Publish'} to "${subject}"`)),
  );
}

/** The same, without a login. The server's `auth_required` flag misleads in both directions, so this tries it. */
export async function deniedToStrangers<Tried extends Right>(
  url: string,
  { servers, ca }: NatsSettings,
  rights: Tried[],
  options: ConnectOptions,
): Promise<Tried[]> {
  const isTls = servers.some((server) => server.startsWith('tls:'));
  try {
    return await deniedOf({ servers: [isTls ? url.replace(/^nats:/, 'tls:') : url], ca }, rights, options);
  } catch (error) {
    if (error instanceof MeshError && error.code === 'forbidden') return rights;
    throw error;
  }
}
