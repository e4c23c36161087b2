import { parseArgs } from 'node:util';
import { checkLogin, type NatsConnection } from '@agent-cpr/bus';
import { loadConfig, type Config, type ConfigFlags } from '@agent-cpr/config';
import { EXIT, MeshError } from '@agent-cpr/protocol';
import { createRedactor, secretsInEnvironment, type Redactor } from '@agent-cpr/redact';
import { beginLifetime, exitWithError, reportReady } from './lifetime.ts';
import { Link } from './link.ts';
import { createLog, type Logger } from './log.ts';
import { checkReload, notReloaded, RELOADED } from './reload.ts';

const OPTIONS = {
  nats: { type: 'string' },
  config: { type: 'string' },
  as: { type: 'string' },
  name: { type: 'string' },
  insecure: { type: 'boolean' },
} as const;

/** What a service is given. `config` and `redactor` are replaced when SIGHUP brings a good config. */
export interface Service {
  config: Config;
  redactor: Redactor;
  log: Logger;
  /** Whether it may work on a server that lets anyone in. */
  isInsecure: boolean;
  stopping: AbortSignal;
  /** Ends the service with this error, after `stop`. */
  fail(error: MeshError): void;
}

export interface ServiceEvents {
  /** A new connection, on which nothing is subscribed yet. */
  opened(connection: NatsConnection): void;
  /** The server can be reached, for the first time or again. */
  up(): void;
  down?(): void;
  /** SIGHUP has brought a good config. */
  reloaded?(): Promise<void>;
  /** The link is still open while this runs. */
  stop(): Promise<void>;
}

/** Runs any service but the daemon and the page: flags, config, log, the link to NATS, reloads, readiness and the exit status. */
export async function runService(
  kind: NonNullable<ConfigFlags['service']>,
  args: string[],
  start: (service: Service) => ServiceEvents | Promise<ServiceEvents>,
): Promise<never> {
  try {
    await runUntilStopped(kind, args, start);
    process.exit(EXIT.done);
  } catch (error) {
    exitWithError(kind, error);
  }
}

async function runUntilStopped(
  kind: NonNullable<ConfigFlags['service']>,
  args: string[],
  start: (service: Service) => ServiceEvents | Promise<ServiceEvents>,
): Promise<void> {
  const { insecure = false, ...flags } = parseArgs({ args, options: OPTIONS }).values;
  const load = (): Promise<Config> => loadConfig({ ...flags, service: kind });
  const loaded = withRedactor(await load());
  await checkLogin(loaded.config.nats);
  const log = createLog({ service: kind }, loaded);
  const { stopping, stopped } = beginLifetime(log);
  const service: Service = Object.assign(loaded, {
    log,
    isInsecure: insecure,
    stopping: stopping.signal,
    fail: (error: MeshError) => stopping.abort(error),
  });
  const events = await start(service);
  const link = new Link(log, `agent-cpr ${kind} ${service.config.name}`, {
    opened: (connection) => events.opened(connection),
    up: () => events.up(),
    down: () => events.down?.(),
  });
  link.open(service.config.nats);

  const reload = async (): Promise<void> => {
    const next = await load();
    await checkReload(service.config, next);
    Object.assign(service, withRedactor(next));
    link.open(next.nats);
    await events.reloaded?.();
    log.info(RELOADED);
  };
  // One at a time, so that an earlier reading of the file cannot end last.
  let reloads = Promise.resolve();
  process.on('SIGHUP', () => {
    reloads = reloads.then(reload).catch((error: unknown) => log.error(notReloaded(error)));
  });
  reportReady(log, `The ${kind} is running`);

  const reason = await stopped;
  log.info('Stopping.');
  await events.stop();
  await link.close();
  if (reason instanceof MeshError) throw reason;
}

function withRedactor(config: Config): Pick<Service, 'config' | 'redactor'> {
  return { config, redactor: createRedactor([...config.secrets, ...secretsInEnvironment(process.env)]) };
}
