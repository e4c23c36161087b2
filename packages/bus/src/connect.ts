import { isServedElsewhere, type NatsSettings } from '@agent-cpr/config';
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
const EXPLAIN_EVERY_MS = 2000;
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

/** Connects to any server that takes the login, or throws a MeshError that says why none did. */
export async function connectBus(settings: NatsSettings, options: ConnectOptions): Promise<NatsConnection> {
  const login = await loginOptions(settings);
  const untried = [...settings.servers];
  const failures = new Map<string, unknown>();
  // One at a time: given them all, the client gives up on a refusal, and does not say whose it was.
  while (untried.length > 0) {
    const [server = ''] = untried.splice(Math.floor(Math.random() * untried.length), 1);
    try {
      const connection = await connect({
        servers: server,
        name: options.label,
        timeout: timerDelay(options.timeoutMs ?? DIAL_TIMEOUT_MS),
        // JetStream answers here. Guests can read _INBOX, and any responder can write to an inbox whose name it knows.
        inboxPrefix: settings.sender === undefined ? undefined : newInbox(subjects.inbox(settings.sender)),
        // Otherwise each request builds two errors, with their stacks, in case it fails.
        noAsyncTraces: true,
        ...login,
        ...(options.reconnect ? KEEP_TRYING : { reconnect: false }),
      });
      if (options.reconnect && settings.servers.length > 1)
        connection.setServers([
          ...new Set([server, ...settings.servers, ...connection.getServers().map(({ src }) => src)]),
        ]);
      return connection;
    } catch (error) {
      failures.set(server, error);
    }
  }
  const refusing = settings.servers.filter((server) => failures.get(server) instanceof AuthorizationError);
  if (refusing.length > 0) throw refusal(settings, refusing, failures.get(refusing[0] ?? ''));
  throw connectionError(settings, failures.get(settings.servers[0] ?? ''));
}

function refusal({ servers, nkey }: NatsSettings, refusing: string[], cause: unknown): MeshError {
  const silent = servers.filter((server) => !refusing.includes(server));
  const rest = silent.length > 0 ? ` No connection was made to ${silent.join(', ')}.` : '';
  return new MeshError('forbidden', `The NATS server at ${refusing.join(', ')} refused the login.${rest}`, {
    nextStep: nkey
      ? "The key was revoked, or that server's list of keys is out of date. Invite and join this host, or the server's host, again. On a server of your own, check nats.nkey or NATS_NKEY."
      : 'Check the nats block of the config, or set NATS_CREDS, NATS_NKEY, NATS_TOKEN, or NATS_USER and NATS_PASSWORD.',
    cause,
  });
}

const isRefusal = (error: unknown): boolean => error instanceof MeshError && error.code === 'forbidden';

function connectionError(settings: NatsSettings, cause: unknown): MeshError {
  const where = settings.servers.join(', ');
  const detail =
    cause instanceof TimeoutError ? 'no answer in time' : messageOf(cause) || (systemCodeOf(cause) ?? 'no connection');
  if (/tls|ssl|certificate/i.test(detail))
    return new MeshError('no_server', `No TLS connection to the NATS server at ${where}: ${detail}.`, {
      nextStep:
        "Check that the server offers TLS for this address, and that nats.ca or NATS_CA is its authority's certificate.",
      cause,
    });
  return new MeshError('no_server', `No NATS server answers at ${where} (${detail}).`, {
    nextStep: isServedElsewhere(settings)
      ? "This host joined another's mesh and runs no server. Check the network, and run `cpr doctor` on the server's host."
      : 'Start one with `cpr up`, or name yours with --nats URL or NATS_URL.',
    cause,
  });
}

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

/** Throws a MeshError when a key or certificate that the settings name cannot be used. */
export async function checkLogin(settings: NatsSettings): Promise<void> {
  await loginOptions(settings);
}
