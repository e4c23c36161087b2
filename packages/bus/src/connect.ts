import { isServedElsewhere, type NatsSettings } from '@agent-cpr/config';
import { MeshError, messageOf, subjects, systemCodeOf, timerDelay } from '@agent-cpr/protocol';
import { AuthorizationError, connect, TimeoutError, type NatsConnection } from '@nats-io/transport-node';
import { connectLasting } from './lasting.ts';
import { loginOptions } from './login.ts';
import { nearestFirst } from './nearest.ts';
import { newInbox } from './request.ts';

const DIAL_TIMEOUT_MS = 5000;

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
  const failures = new Map<string, unknown>();
  // One at a time: given them all, the client gives up on a refusal, and does not say whose it was.
  for (const server of nearestFirst(settings.servers)) {
    try {
      const connection = await (options.reconnect ? connectLasting : connect)({
        servers: server,
        name: options.label,
        timeout: timerDelay(options.timeoutMs ?? DIAL_TIMEOUT_MS),
        // JetStream answers here. Guests can read _INBOX, and any responder can write to an inbox whose name it knows.
        inboxPrefix: settings.sender === undefined ? undefined : newInbox(subjects.inbox(settings.sender)),
        // Otherwise each request builds two errors, with their stacks, in case it fails.
        noAsyncTraces: true,
        ...login,
        reconnect: options.reconnect ?? false,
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
  if (/ENOTFOUND|EAI_AGAIN/.test(detail))
    return new MeshError('no_server', `No NATS server answers at ${where} (${detail}).`, {
      nextStep:
        'That name does not resolve here. Correct it in --nats, NATS_URL or nats.servers, or add it to /etc/hosts.',
      cause,
    });
  return new MeshError('no_server', `No NATS server answers at ${where} (${detail}).`, {
    nextStep: isServedElsewhere(settings)
      ? "This host joined another's mesh and runs no server. Check the network, and run `cpr doctor` on the server's host."
      : 'Start one with `cpr up` or `cpr install`, or name yours with --nats URL or NATS_URL.',
    cause,
  });
}
