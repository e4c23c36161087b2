import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { listen } from '@agent-cpr/bus';
import { jobSubjects } from '@agent-cpr/calls';
import { ServiceLine } from '@agent-cpr/client';
import { makePrivateFolder } from '@agent-cpr/files';
import { Guard } from '@agent-cpr/proc';
import { isName, isRecord, parseJson, VERSION } from '@agent-cpr/protocol';
import { LocalHalt, lockStateFolder, runService, type Service, type ServiceEvents } from '@agent-cpr/runtime';
import { Buses } from './bus/buses.ts';
import { Courier } from './delivery/courier.ts';
import { Dispatcher } from './dispatcher.ts';
import { Homes } from './homes.ts';
import { Journal } from './journal.ts';
import { Presence } from './presence.ts';
import { closeInterrupted } from './recovery.ts';
import { serveTail } from './tail.ts';
import { serveTeams } from './team/serve.ts';
import { workerFolder, type Worker } from './worker.ts';

const HINT_BYTES_MAX = 1024;
const STOP_GRACE_MS = 3000;

export function main(args: string[]): Promise<never> {
  // Each run forks this process, at a cost that grows with its memory, and V8 would add 32 MiB of young heap.
  setFlagsFromString('--semi-space-growth-factor=1');
  return runService('worker', args, start);
}

async function start(service: Service): Promise<ServiceEvents> {
  const { name } = service.config;
  const mesh = new ServiceLine('worker', service);
  const lock = await lockStateFolder('worker', workerFolder(service.config));
  await makePrivateFolder(join(workerFolder(service.config), 'empty'));
  const journalFile = join(workerFolder(service.config), 'journal.jsonl');
  const worker: Worker = {
    service,
    mesh,
    journal: new Journal(journalFile, service.log),
    homes: new Homes(service),
    localHalt: new LocalHalt(service.config, workerFolder(service.config)),
    buses: new Buses(service, mesh),
    life: randomUUID(),
    guard: new Guard(({ message }) => service.log.warn(`The runs have no guard: ${message}`), {
      CPR_SWEEP_JOURNAL: journalFile,
    }),
  };
  await closeInterrupted(worker);
  const dispatcher = new Dispatcher(worker);
  const courier = new Courier(worker);
  const presence = new Presence(worker, dispatcher);
  service.log.info({ version: VERSION, name, servers: service.config.nats.servers }, 'Started.');

  return {
    opened(connection) {
      worker.mesh.opened(connection);
      worker.buses.down();
      listen(connection, jobSubjects.spawn(name), ({ data }) => withJob(data, (job) => dispatcher.hint(job)));
      listen(connection, jobSubjects.deliver(name), ({ data }) => withJob(data, (job) => courier.hint(job)));
      listen(connection, jobSubjects.stop(name), () => presence.checkIn());
      listen(connection, jobSubjects.muster, () => presence.beat());
      serveTeams(connection, worker, dispatcher);
      serveTail(connection, worker, dispatcher);
    },
    up: () =>
      void worker.mesh.up(() => {
        worker.buses.up();
        presence.beat();
        presence.checkIn();
        dispatcher.pump();
      }),
    down() {
      worker.mesh.down();
      worker.buses.down();
    },
    async stop() {
      await Promise.all([dispatcher.stop(STOP_GRACE_MS), courier.stop(STOP_GRACE_MS)]);
      worker.buses.down();
      presence.leave();
      await worker.journal.sync().catch(() => undefined);
      await lock.release();
    },
  };
}

function withJob(hint: Uint8Array, use: (job: string) => void): void {
  const body = hint.length <= HINT_BYTES_MAX && parseJson(Buffer.from(hint).toString());
  if (isRecord(body) && typeof body.job === 'string' && isName(body.job)) use(body.job);
}
