import type { NatsConnection } from '@agent-cpr/bus';
import { jobSubjects } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import type { Logger } from '@agent-cpr/runtime';
import { Hints } from './hints.ts';
import { Lease } from './lease.ts';
import { Ledger } from './ledger.ts';
import { PostOffice } from './mail/post-office.ts';
import type { Alert } from './rules/state.ts';
import { Catalog } from './store/catalog.ts';
import { History } from './store/history.ts';
import type { Kind, StoredJob } from './store/kinds.ts';
import { Mirror } from './store/mirror.ts';
import { Streams } from './store/streams.ts';
import { Ticker } from './ticker.ts';
import { Workers } from './workers.ts';

/** What does not depend on a connection. */
export interface Host {
  config(): Config;
  log: Logger;
  raise(alert: Alert): void;
  undeliveredAlerts(): { target: string; reason: string }[];
  /** The folder of this host's own server, while its disk is full. */
  fullStoreFolder(): string | undefined;
}

/** An orchestrator's parts, on one connection. */
export interface Core extends Host {
  streams: Streams;
  mirror: Mirror;
  catalog: Catalog;
  history: History;
  workers: Workers;
  hints: Hints;
  ledger: Ledger;
  lease: Lease;
  ticker: Ticker;
  post: PostOffice;
}

export async function openCore(connection: NatsConnection, host: Host): Promise<Core> {
  const streams = await Streams.open(connection);
  const mirror = new Mirror(streams);
  const catalog = new Catalog(mirror);
  const history = new History(streams);
  const workers = new Workers(mirror);
  const lease = new Lease(mirror);
  const hints = new Hints(connection, workers, host.config().nats.sender ?? 'orchestrator');
  const ledger = new Ledger({
    config: () => host.config(),
    mirror,
    catalog,
    history,
    workers,
    onStored({ name, job, state, ticks, alerts }) {
      for (const run of ticks) hints.tick(name, run);
      hints.send(name, job, state);
      for (const alert of alerts) {
        hints.event({
          kind: 'job',
          outcome: alert.severity,
          message: `${alert.title}. ${alert.text.split('\n')[0] ?? ''}`,
        });
        host.raise(alert);
      }
    },
  });
  const ticker = new Ticker({
    ledger,
    workers,
    hints,
    log: host.log,
    lostAfterMs: () => host.config().orchestrator.lost_after,
  });
  const post = new PostOffice({ streams, mirror, hints, config: () => host.config() });
  const core = { ...host, streams, mirror, catalog, history, workers, hints, ledger, lease, ticker, post };
  mirror.onChange = changeFollower(core);
  return core;
}

/** Every job that is defined, or has a state. */
export function allJobNames({ catalog, mirror }: Core): Set<string> {
  return new Set([...catalog.jobs.keys(), ...mirror.all('job').keys()]);
}

/** Has the leader look at whatever a change to the store may concern. */
function changeFollower(core: Core): Mirror['onChange'] {
  const { catalog, ticker, hints } = core;
  let known: ReadonlyMap<string, StoredJob> = new Map();
  return (kind: Kind, name: string, isOwn: boolean) => {
    if (isOwn && (kind === 'catalog' || kind === 'halt' || (kind === 'job' && !ticker.isOn)))
      hints.publish(jobSubjects.stored);
    if (!ticker.isOn) return;
    if (kind === 'job') {
      ticker.plan(name, false);
      for (const follower of catalog.followersOf(name)) ticker.plan(follower, true);
    } else if (kind === 'halt') for (const job of allJobNames(core)) ticker.plan(job, true);
    else if (kind === 'catalog') {
      const { jobs } = catalog;
      for (const job of new Set([...known.keys(), ...jobs.keys()]))
        if (known.get(job) !== jobs.get(job)) ticker.plan(job, true);
      known = jobs;
    }
  };
}
