import { hostname } from 'node:os';
import { join } from 'node:path';
import { listen, type NatsConnection } from '@agent-cpr/bus';
import { jobSubjects } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import { Outbox } from '@agent-cpr/deliver';
import { MeshError, VERSION } from '@agent-cpr/protocol';
import { runService, type Service } from '@agent-cpr/runtime';
import { openCore, type Host } from './core.ts';
import { Rounds } from './rounds.ts';
import { serve } from './serve.ts';
import { ownServerOf } from './server/examine.ts';
import { ServerKeeper } from './server/keeper.ts';
import { warnIfOpen } from './server/open-access.ts';

export function main(args: string[]): Promise<never> {
  return runService('orchestrator', args, async (service) => {
    const hasOwnServer = (await ownServerOf(service.config)) !== undefined;
    const host: Host = { ...hostOf(service), fullStoreFolder: () => keeper.fullFolder };
    const keeper = new ServerKeeper(host, service.stopping);
    if (hasOwnServer) void keeper.run();
    let session: Promise<{ rounds: Rounds; stop(): Promise<void> }> | undefined;
    service.log.info({ version: VERSION, servers: service.config.nats.servers }, 'Started.');
    return {
      opened(connection) {
        // Ours has only turned it off, and one of a cluster passes requests on.
        if (!connection.info?.jetstream && !connection.info?.cluster && !hasOwnServer) {
          service.fail(noJetStream(service.config));
          return;
        }
        void warnIfOpen(service, connection.getServer());
        session = (session ?? Promise.resolve(undefined)).then(async (old) => {
          await old?.stop();
          return openSession(connection, host);
        });
      },
      up: () => void session?.then(({ rounds }) => rounds.linkUp()),
      stop: async () => (await session)?.stop(),
    };
  });
}

async function openSession(connection: NatsConnection, host: Host): Promise<{ rounds: Rounds; stop(): Promise<void> }> {
  const core = await openCore(connection, host);
  const serving = serve(core, connection);
  // Until it has read the store, it would only take calls from an orchestrator that can answer them.
  const rounds = new Rounds(core, connection, () => serving.takeCalls());
  listen(connection, jobSubjects.stored, () => rounds.run());
  return { rounds, stop: () => Promise.all([rounds.stop(), serving.stop()]).then(() => undefined) };
}

function hostOf(service: Service): Omit<Host, 'fullStoreFolder'> {
  const { log } = service;
  const outbox = new Outbox({
    file: join(service.config.paths.stateDir, 'orchestrator', 'outbox.json'),
    targets: () => service.config.targets,
    login: () => service.config,
    onDelivery: ({ notice, target, outcome, reason }) =>
      log[outcome === 'delivered' ? 'info' : 'warn']({ target, outcome, reason }, notice.title),
    onUnreadable: (message) => log.error(message),
    signal: service.stopping,
  });
  return {
    config: () => service.config,
    log,
    undeliveredAlerts: () => outbox.failures(),
    raise({ id, title, text, severity, also = [], except = [] }) {
      const { alerts, targets } = service.config;
      const names = [...new Set([...alerts, ...also.filter((name) => Object.hasOwn(targets, name))])].filter(
        (name) => !except.includes(name),
      );
      log[severity === 'resolved' ? 'info' : 'warn']({ detail: text }, title);
      void outbox.send(
        {
          id,
          title,
          text: service.redactor.text(text),
          severity,
          at: new Date().toISOString(),
          fields: { subject: 'jobs', host: hostname() },
        },
        names,
      );
    },
  };
}

function noJetStream({ nats }: Config): MeshError {
  return new MeshError(
    'config',
    `The NATS server at ${nats.servers.join(', ')} has no JetStream, where jobs are stored.`,
    {
      nextStep:
        'Add this line to its config and restart it: jetstream { store_dir: "/var/lib/nats" }. Or start it with: nats-server -js -sd FOLDER.',
    },
  );
}
