import { stayConnected, type LinkEvents, type NatsConnection } from '@agent-cpr/bus';
import type { Config } from '@agent-cpr/config';
import { makePrivateFolder } from '@agent-cpr/files';
import { feedWatchdog, notifyReady, sleep, tryLock, type Lock } from '@agent-cpr/proc';
import { MeshError, messageOf, VERSION } from '@agent-cpr/protocol';
import { openAgent, type Agent } from './agent.ts';
import { createHandlers } from './handlers.ts';
import { createLog, type Logger } from './log.ts';
import { Presence } from './presence.ts';
import { RepairQueue } from './repairs/queue.ts';
import { Dispatcher } from './serving/dispatcher.ts';
import { serveRecovery } from './serving/nats.ts';
import { watchGateway } from './watcher.ts';

const FLUSH_WAIT_MS = 1000;

/** Runs until SIGTERM or SIGINT. The gateway is left running. */
export async function runDaemon(config: Config): Promise<void> {
  const agent = openAgent(config);
  const log = createLog(config.name, agent.secrets, 'info');
  const nameLock = await claimName(agent, log);
  const repairs = new RepairQueue(agent, 'daemon');
  const dispatcher = new Dispatcher(agent, createHandlers(agent, repairs), log);

  const stopping = new AbortController();
  const stopped = new Promise<unknown>((resolve) =>
    stopping.signal.addEventListener('abort', () => resolve(stopping.signal.reason)),
  );
  // Once each, so that a second signal ends the process at once.
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stopping.abort(signal));
  process.on('unhandledRejection', (error) => log.error(`Unexpected failure: ${messageOf(error)}`));

  const presence = new Presence(config.name, log, (pid) => stopping.abort(nameTaken(config.name, `as process ${pid}`)));
  agent.notices.add(() => presence.findings());
  const link: { connection?: NatsConnection; stopServing?: () => void } = {};
  const closing = new AbortController();
  const events = linkEvents(
    log,
    () => presence.beat(),
    (connection) => {
      Object.assign(link, { connection, stopServing: serveRecovery(connection, config.name, dispatcher) });
      presence.attach(connection);
    },
  );
  log.info({ version: VERSION, servers: config.nats.servers, gateway: agent.gateway.program.place }, 'Started.');
  void stayConnected(config.nats, `agent-cpr ${config.name}`, events, closing.signal);
  watchGateway(agent, repairs, log, stopping.signal);

  // Ready without the server: the gateway is watched whether or not NATS is up.
  const unheard = (error: unknown): void => log.error(`Could not reach systemd: ${messageOf(error)}`);
  notifyReady(`Serving ${config.name}`).catch(unheard);
  feedWatchdog(unheard);

  const reason = await stopped;
  log.info(repairs.isIdle ? 'Stopping.' : 'Stopping once the repair under way has ended.');
  link.stopServing?.();
  await dispatcher.settled();
  await repairs.drained();
  await Promise.race([link.connection?.flush().catch(() => undefined), sleep(FLUSH_WAIT_MS)]);
  closing.abort();
  await nameLock?.release();
  if (reason instanceof MeshError) throw reason;
}

function nameTaken(name: string, how: string): MeshError {
  return new MeshError('busy', `A daemon named ${name} is already running on this host, ${how}.`, {
    nextStep: 'Stop that one (systemctl --user stop agent-cpr, if it is the unit), or give this one another name.',
  });
}

async function claimName({ config, state }: Agent, log: Logger): Promise<Lock | undefined> {
  let lock: Lock | undefined;
  try {
    await makePrivateFolder(state.folder);
    lock = await tryLock(state.folder);
  } catch (error) {
    log.warn(`Running without saved state: ${messageOf(error)}`);
    return undefined;
  }
  if (!lock) throw nameTaken(config.name, `with its state in ${state.folder}`);
  return lock;
}

/** Logs each change of the link once, not each of the retries. */
function linkEvents(log: Logger, onUp: () => void, opened: LinkEvents['opened']): LinkEvents {
  const said = new Set<string>();
  const warnOnce = (message: string): void => {
    if (!said.has(message) && said.size < 100) log.warn(message);
    if (said.size < 100) said.add(message);
  };
  return {
    opened,
    up: (server) => {
      said.clear();
      log.info({ server }, 'Connected to NATS.');
      onUp();
    },
    down: (reason) => warnOnce(`${reason} Trying again.`),
    refused: (reason) => warnOnce(`The NATS server refused something: ${reason}`),
  };
}
