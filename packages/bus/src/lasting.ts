import type { Socket } from 'node:net';
import { connect, type NatsConnection, type NodeConnectionOptions } from '@nats-io/transport-node';

export const RETRY_MS = 250;
const JITTER_MS = 100;

/** Private parts of the client, whose version is pinned. Two of its waits can be ended in no other way. */
interface Inside {
  protocol: { transport: { socket?: Socket }; servers: { getServers(): { lastConnect: number }[] } };
}

/** A connection that comes back for ever. Its first attempt is made once. */
export async function connectLasting(options: NodeConnectionOptions): Promise<NatsConnection> {
  const opened: { connection?: NatsConnection & Inside } = {};
  const connection = await connect({
    ...options,
    maxReconnectAttempts: -1,
    ignoreAuthErrorAbort: true,
    pingInterval: 5000,
    maxPingOut: 2,
    reconnectDelayHandler() {
      // The client spaces its attempts by the wall clock, so after a step back it would wait out the whole step.
      for (const server of opened.connection?.protocol.servers.getServers() ?? [])
        server.lastConnect = Math.min(server.lastConnect, Date.now());
      return RETRY_MS + Math.floor(Math.random() * JITTER_MS);
    },
  });
  opened.connection = connection as NatsConnection & Inside;
  void cutWhenStale(opened.connection);
  return connection;
}

/** The client leaves a silent server only once all that it wrote has been taken, which may be never. */
async function cutWhenStale(connection: NatsConnection & Inside): Promise<void> {
  for await (const { type } of connection.status()) {
    const { socket } = connection.protocol.transport;
    if (type === 'staleConnection' && socket?.writableLength) socket.destroy();
  }
}
