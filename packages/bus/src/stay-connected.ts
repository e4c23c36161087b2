import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsSettings } from '@agent-cpr/config';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { NatsConnection } from '@nats-io/transport-node';
import { connectBus } from './connect.ts';
import { RETRY_MS } from './lasting.ts';

const EXPLAIN_EVERY_MS = 2000;

const isRefusal = (error: unknown): boolean => error instanceof MeshError && error.code === 'forbidden';

export interface LinkEvents {
  /** A new connection, on which nothing is subscribed yet. */
  opened(connection: NatsConnection): void;
  /** The server can be reached, for the first time or again. */
  up(server: string): void;
  /** `isRefused`: the server is there, and turned the login away. */
  down(reason: string, isRefused?: boolean): void;
  /** The server refused a publish or a subscription, which shows nowhere else. */
  refused(reason: string): void;
}

/** Keeps a service connected until `signal` aborts, whatever the server does and whenever it starts. */
export async function stayConnected(
  settings: NatsSettings,
  label: string,
  events: LinkEvents,
  signal: AbortSignal,
): Promise<void> {
  const isWanted = (): boolean => !signal.aborted;
  while (isWanted()) {
    try {
      const connection = await connectBus(settings, { label, reconnect: true });
      const close = (): void => void connection.close();
      signal.addEventListener('abort', close);
      if (isWanted())
        await follow(connection, events, () => connectBus(settings, { label })).finally(() =>
          signal.removeEventListener('abort', close),
        );
      await connection.close();
    } catch (error) {
      events.down(messageOf(error), isRefusal(error));
    }
    await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
  }
}

async function follow(
  connection: NatsConnection,
  events: LinkEvents,
  tryAnew: () => Promise<NatsConnection>,
): Promise<void> {
  const statuses = connection.status();
  const outage = { isOn: false, isBeingExplained: false };
  // The client retries without a word, also when its login is refused. A connection of our own learns why.
  const explain = async (): Promise<void> => {
    outage.isBeingExplained = true;
    await tryAnew().then(
      (other) => other.close(),
      (error: unknown) => outage.isOn && events.down(messageOf(error), isRefusal(error)),
    );
    await sleep(EXPLAIN_EVERY_MS, undefined, { ref: false });
    outage.isBeingExplained = false;
  };
  events.opened(connection);
  events.up(connection.getServer());
  for await (const status of statuses) {
    const wasOn = outage.isOn;
    if (status.type === 'reconnect' || status.type === 'disconnect') outage.isOn = status.type === 'disconnect';
    if (status.type === 'reconnect') events.up(status.server);
    // Each refused retry is another disconnect.
    else if (status.type === 'disconnect' && !wasOn) events.down(`Lost the NATS server at ${status.server}.`);
    else if (status.type === 'reconnecting' && !outage.isBeingExplained) void explain();
    else if (status.type === 'error') events.refused(status.error.message);
  }
  outage.isOn = false;
  const error = await connection.closed();
  if (error) events.down(error.message);
}
