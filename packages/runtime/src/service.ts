import { isDeepStrictEqual, parseArgs } from 'node:util';
import { checkLogin, type NatsConnection } from '@agent-cpr/bus';
import { loadConfig, type Config, type ConfigFlags } from '@agent-cpr/config';
import { EXIT, exitStatusOf, MeshError, messageOf } from '@agent-cpr/protocol';
import { createRedactor, secretsInEnvironment, type Redactor } from '@agent-cpr/redact';
import { beginLifetime, reportReady } from './lifetime.ts';
import { Link } from './link.ts';
import { createLog, type Logger } from './log.ts';

const OPTIONS = {
  nats: { type: 'string' },
  config: { type: 'string' },
  as: { type: 'string' },
  name: { type: 'string' },
  insecure: { type: 'boolean' },
} as const;

/** What a job service is given. `config` and `redactor` are replaced when SIGHUP brings a good config. */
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

/** Runs an orchestrator, worker or bridge: flags, config, log, the link to NATS, reloads, readiness and the exit status. */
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

export function exitWithError(program: string, error: unknown): never {
  const nextStep = error instanceof MeshError && error.nextStep ? `\n${error.nextStep}` : '';
  process.stderr.write(`${program}: ${messageOf(error)}${nextStep}\n`);
  process.exit(error instanceof MeshError ? exitStatusOf(error.code) : EXIT.failed);
}

async function runUntilStopped(
  kind: NonNullable<ConfigFlags['service']>,
  args: string[],
  start: (service: Service) => ServiceEvents | Promise<ServiceEvents>,
): Promise<void> {
  const { insecure = false, ...flags } = parseArgs({ args, options: OPTIONS }).values;
  const load = async (): Promise<Pick<Service, 'config' | 'redactor'>> => {
    const config = await loadConfig({ ...flags, service: kind });
    await checkLogin(config.nats);
    return { config, redactor: createRedactor([...config.secrets, ...secretsInEnvironment(process.env)]) };
  };
  const loaded = await load();
  const log = createLog({ service: kind }, loaded);
  const { stopping, stopped } = beginLifetime(log);
  const service: Service = Object.assign(loaded, {
    log,
    isInsecure: insecure,
    stopping: stopping.signal,
    fail: (error: MeshError) => stopping.abort(error),
  });
  const events = await start(service);
  const link = new Link(log, {
    opened: (connection) => events.opened(connection),
    up: () => events.up(),
    down: () => events.down?.(),
  });
  const connect = (): void => link.open(service.config.nats, `agent-cpr ${kind} ${service.config.name}`);
  connect();

  const reload = async (): Promise<void> => {
    const [old, next] = [service.config, await load()];
    if (next.config.name !== old.name || (old.hasFile && !next.config.hasFile))
      throw new Error('The file is gone, or changes the name, which takes a restart.');
    Object.assign(service, next);
    if (!isDeepStrictEqual(old.nats, next.config.nats)) connect();
    await events.reloaded?.();
    log.info('Reloaded the config.');
  };
  process.on(
    'SIGHUP',
    () =>
      void reload().catch((error: unknown) =>
        log.error(`The config was not reloaded, and the old one stays in force. ${messageOf(error)}`),
      ),
  );
  reportReady(log, `The ${kind} is running`);

  const reason = await stopped;
  log.info('Stopping.');
  await events.stop();
  await link.close();
  if (reason instanceof MeshError) throw reason;
}
