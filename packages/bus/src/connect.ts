import type { NatsSettings } from '@agent-cpr/config';
import { MeshError, messageOf, subjects, systemCodeOf, timerDelay } from '@agent-cpr/protocol';
import {
  AuthorizationError,
  connect,
  TimeoutError,
  type NatsConnection,
  type NodeConnectionOptions,
} from '@nats-io/transport-node';
import { setTimeout as sleep } from 'node:timers/promises';
import { loginOptions } from './login.ts';
import { newInbox } from './request.ts';

const RETRY_MS = 250;
const DIAL_TIMEOUT_MS = 5000;

const KEEP_TRYING: NodeConnectionOptions = {
  maxReconnectAttempts: -1,
  ignoreAuthErrorAbort: true,
  reconnectTimeWait: RETRY_MS,
  pingInterval: 5000,
  maxPingOut: 2,
};

export interface ConnectOptions {
  /** Shown in the server's list of connections. */
  label: string;
  timeoutMs?: number;
  /** Whether to come back after losing the server. The first attempt is made once either way. */
  reconnect?: boolean;
}

/** Connects, or throws a MeshError that says why not. */
export async function connectBus(settings: NatsSettings, options: ConnectOptions): Promise<NatsConnection> {
  const login = await loginOptions(settings);
  try {
    return await connect({
      servers: settings.servers,
      name: options.label,
      timeout: timerDelay(options.timeoutMs ?? DIAL_TIMEOUT_MS),
      // JetStream answers here. Guests can read _INBOX, and any responder can write to an inbox whose name it knows.
      inboxPrefix: settings.sender === undefined ? undefined : newInbox(subjects.inbox(settings.sender)),
      ...login,
      ...(options.reconnect ? KEEP_TRYING : { reconnect: false }),
    });
  } catch (error) {
    throw connectionError(settings, error);
  }
}

function connectionError({ servers }: NatsSettings, cause: unknown): MeshError {
  const where = servers.join(', ');
  if (cause instanceof AuthorizationError)
    return new MeshError('forbidden', `The NATS server at ${where} refused the login.`, {
      nextStep:
        'Check the nats block of the config, or set NATS_CREDS, NATS_NKEY, NATS_TOKEN, or NATS_USER and NATS_PASSWORD.',
      cause,
    });
  const detail =
    cause instanceof TimeoutError ? 'no answer in time' : messageOf(cause) || (systemCodeOf(cause) ?? 'no connection');
  if (/tls|ssl|certificate/i.test(detail))
    return new MeshError('no_server', `No TLS connection to the NATS server at ${where}: ${detail}.`, {
      nextStep:
        "Check that the server offers TLS for this address, and that nats.ca or NATS_CA is its authority's certificate.",
      cause,
    });
  return new MeshError('no_server', `No NATS server answers at ${where} (${detail}).`, {
    nextStep: 'Start one with `cpr up`, or name yours with --nats URL or NATS_URL.',
    cause,
  });
}

export interface LinkEvents {
  /** A new connection, on which nothing is subscribed yet. */
  opened(connection: NatsConnection): void;
  /** The server can be reached, for the first time or again. */
  up(server: string): void;
  down(reason: string): void;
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
      if (isWanted()) await follow(connection, events).finally(() => signal.removeEventListener('abort', close));
      await connection.close();
    } catch (error) {
      events.down(messageOf(error));
    }
    await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
  }
}

async function follow(connection: NatsConnection, events: LinkEvents): Promise<void> {
  const statuses = connection.status();
  events.opened(connection);
  events.up(connection.getServer());
  for await (const status of statuses) {
    if (status.type === 'reconnect') events.up(status.server);
    else if (status.type === 'disconnect') events.down(`Lost the NATS server at ${status.server}.`);
    else if (status.type === 'error' && status.error instanceof AuthorizationError) {
      // The client would go on retrying without a word. A new connection says why it is refused.
      events.down('The NATS server refused the login.');
      return;
    } else if (status.type === 'error') events.refused(status.error.message);
  }
  const error = await connection.closed();
  if (error) events.down(error.message);
}

/** Throws a MeshError when a key or certificate that the settings name cannot be used. */
export async function checkLogin(settings: NatsSettings): Promise<void> {
  await loginOptions(settings);
}
