import type { Config } from '@agent-cpr/config';
import { isShuttingDown } from '@agent-cpr/proc';
import { MeshError, VERSION } from '@agent-cpr/protocol';
import { beginLifetime, createLog, Link, reportReady, type Logger } from '@agent-cpr/runtime';
import { openAgent, type Agent } from './agent.ts';
import { EventPublisher } from './event-publisher.ts';
import { rotateOutput } from './gateway/output-file.ts';
import { createHandlers } from './handlers.ts';
import { claimName, nameTaken } from './name-lock.ts';
import { Namesakes } from './namesakes.ts';
import { beatEveryMs, ownIdentity, Presence } from './presence.ts';
import { Reloader } from './reload.ts';
import { RepairQueue } from './repairs/queue.ts';
import { Dispatcher } from './serving/dispatcher.ts';
import { RecoveryDoor } from './serving/nats.ts';
import { openWatchtower, type Watchtower } from './watch/watchtower.ts';

const ROTATE_EVERY_MS = 60_000;

/** The daemon's parts, joined up. */
interface Parts {
  agent: Agent;
  log: Logger;
  repairs: RepairQueue;
  dispatcher: Dispatcher;
  tower: Watchtower;
  presence: Presence;
  publisher: EventPublisher;
  link: Link;
  door: RecoveryDoor;
}

/** Runs until SIGTERM or SIGINT, and leaves the gateway running. SIGHUP has `load` read the config again. */
export async function runDaemon(config: Config, load: () => Promise<Config>): Promise<void> {
  const agent = openAgent(config);
  const log = createLog({ agent: config.name }, agent.secrets);
  const { stopping, stopped } = beginLifetime(log);

  const nameLock = await claimName(agent, log);
  const parts = await assemble(agent, log, stopping);
  log.info(
    { version: VERSION, servers: config.nats.servers, gateway: agent.gateway.program.place, heals: config.watch.heal },
    'Started.',
  );
  await runWithReloads(parts, new Reloader(agent, load, log), stopping.signal);
  parts.link.open(agent.config.nats);

  // Ready without the server: the gateway is watched whether or not NATS is up.
  reportReady(log, `Serving ${config.name}`);

  const reason = await stopped;
  await shutDown(parts, !(reason instanceof MeshError));
  await nameLock?.release();
  if (reason instanceof MeshError) throw reason;
}

async function assemble(agent: Agent, log: Logger, stopping: AbortController): Promise<Parts> {
  const { name } = agent.config;
  const self = ownIdentity(name);
  const repairs = new RepairQueue(agent, 'daemon');
  const dispatcher = new Dispatcher(
    agent,
    createHandlers(agent, repairs, () => presence.beatSoon()),
    log,
  );
  const door = new RecoveryDoor(name, dispatcher);
  const namesakes = new Namesakes(self);
  agent.notices.add(() => namesakes.findings());
  const presence: Presence = new Presence(self, {
    condition: () => tower.condition(),
    refresh: () => tower.readHold(),
    onEcho: () => tower.echo(),
    onNamesake(beat) {
      if (namesakes.hear(beat)) {
        door.serveOn(link.connection, true);
        // Answered at once, so that a newcomer need not wait a whole period to learn of us.
        presence.beatSoon();
        for (const { message } of namesakes.findings()) log.error(message);
      }
      void namesakes
        .mustYieldTo(beat)
        .then((must) => must && stopping.abort(nameTaken(name, `as process ${beat.pid}`)));
    },
  });
  const tower = await openWatchtower(agent, repairs, log, () => presence.beatSoon(), stopping.signal);
  const publisher = new EventPublisher(() => link.connection);
  const link: Link = new Link(log, `agent-cpr ${name}`, {
    opened(connection) {
      namesakes.connected();
      presence.attach(connection);
      tower.attach(connection);
    },
    up() {
      door.serveOn(link.connection, namesakes.findings().length > 0);
      tower.linkUp();
      presence.beat();
    },
    down: (reason, isRefused) => tower.linkDown(reason, isRefused),
  });
  await Promise.all([publisher.follow(agent.events), agent.plainCallers.load()]);
  return { agent, log, repairs, dispatcher, tower, presence, publisher, link, door };
}

/** Starts the timers, and starts them anew for each config that SIGHUP brings. */
async function runWithReloads(parts: Parts, reloader: Reloader, stopping: AbortSignal): Promise<void> {
  const { agent, tower, presence, publisher, repairs, link } = parts;
  let era = new AbortController();
  stopping.addEventListener('abort', () => era.abort());
  const begin = async (): Promise<void> => {
    era.abort();
    if (stopping.aborted) return;
    const { signal } = (era = new AbortController());
    const timer = setInterval(() => {
      void Promise.all([tower.tick(), publisher.flush(), agent.plainCallers.saveIfDue(agent.secrets.redactor)]);
      presence.beat();
    }, beatEveryMs(agent.config));
    const rotation = setInterval(() => void rotateOutput(agent.gateway.outputFile), ROTATE_EVERY_MS);
    signal.addEventListener('abort', () => [timer, rotation].forEach(clearInterval));
    await tower.start(signal);
  };
  process.on('SIGHUP', () => {
    // Between repairs, so that each runs to its end on one config.
    void repairs.inTurn(async () => {
      if (!(await reloader.reload())) return;
      link.open(agent.config.nats);
      await begin();
    });
  });
  await begin();
}

async function shutDown(parts: Parts, saysGoodbye: boolean): Promise<void> {
  const { agent, log, repairs, presence, link } = parts;
  log.info(repairs.isIdle ? 'Stopping.' : 'Stopping once the repair under way has ended.');
  parts.door.close();
  presence.leave(saysGoodbye ? ((await isShuttingDown()) ? 'shutdown' : 'stopped') : undefined);
  await parts.dispatcher.settled();
  await repairs.drained();
  await agent.events.settled();
  await Promise.all([parts.publisher.flush(), agent.plainCallers.saveIfDue(agent.secrets.redactor)]);
  await link.close();
}
