import type { NatsConnection } from '@agent-cpr/bus';
import type { Config } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';

/** Without the optional parts, no agent is expected because of this host's files, and nothing is cached. */
export type MeshConfig = Pick<Config, 'name' | 'nats' | 'operator'> & Partial<Config>;

/** What it takes to listen to the whole mesh, rather than call one daemon. */
export interface Mesh {
  connection: NatsConnection;
  config: MeshConfig;
}

const SERVER_WAIT_MS = 2000;

/** Whether the server answers. If so, all that it had for us before has arrived. */
export function serverAnswers(connection: NatsConnection, waitMs: number = SERVER_WAIT_MS): Promise<boolean> {
  return new Promise((resolve) => {
    // An answer that came while this process was held up is read before an immediate runs.
    const timer = setTimeout(() => setImmediate(resolve, false), waitMs);
    const end = (answered: boolean) => (): void => {
      clearTimeout(timer);
      resolve(answered);
    };
    connection.flush().then(end(true), end(false));
  });
}

export function serverLost({ config }: Mesh): MeshError {
  return new MeshError('no_server', `The NATS server at ${config.nats.servers.join(', ')} does not answer.`, {
    nextStep: 'Check that it runs and can be reached, then try again.',
  });
}

export interface Listener {
  /** Throws if the server has refused the subscription, which would otherwise look like silence. */
  check(): void;
  stop(): void;
}

/** Subscribes to `subject`, which carries `what`. */
export function overhear(
  mesh: Mesh,
  { subject, what }: { subject: string; what: string },
  onMessage: (subject: string, data: Uint8Array) => void,
): Listener {
  const { connection, config } = mesh;
  if (connection.isClosed()) throw serverLost(mesh);
  let refusal: Error | undefined;
  const subscription = connection.subscribe(subject, {
    callback: (error, message) => (error ? void (refusal = error) : onMessage(message.subject, message.data)),
  });
  return {
    check() {
      if (!refusal) return;
      const message = `The NATS server at ${config.nats.servers.join(', ')} does not let this login hear ${what}.`;
      const nextStep = `Use an operator's or an agent's login, or let this one subscribe to ${subject}.`;
      throw new MeshError('forbidden', message, { nextStep, cause: refusal });
    },
    stop: () => subscription.unsubscribe(),
  };
}
