import type { CallInput, Jobs, Verb } from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import { ownProgram } from '@agent-cpr/proc';
import { expect } from 'vitest';
import { writeConfig } from './daemon.ts';
import { startNats } from './nats.ts';
import { account, type Account } from './processes.ts';
import { eventually, freePort, scratch } from './scratch.ts';

type Settings = Record<string, unknown>;
export const LOGIN = { user: 'mesh', pass: 'FAKESECRET-nats-password' };

/** One JetStream server, or three in a cluster, with one login that may do anything. Each can be restarted on its data. */
export async function startStore(size: 1 | 3 = 1) {
  const ports = await Promise.all(Array.from({ length: size * 2 }, freePort));
  const routes = ports.slice(size).map((port) => `nats://127.0.0.1:${port}`);
  const folders = ports.slice(0, size).map(() => scratch());
  const starters = ports.slice(0, size).map((port, index) => {
    const cluster = `cluster { name: test, listen: "127.0.0.1:${ports[size + index]}", routes: ${JSON.stringify(routes)} }`;
    const config = `server_name: n${index}
jetstream { store_dir: "${folders[index]}", max_file_store: 2G }
authorization { user: ${LOGIN.user}, password: "${LOGIN.pass}" }
${size > 1 ? cluster : ''}`;
    return () => startNats({ port, config });
  });
  const servers = await Promise.all(starters.map((start) => start()));
  const restart = async (index = 0) => (servers[index] = await starters[index]());
  return { servers, urls: servers.map(({ url }) => url), folders, restart };
}

/**
 * A store, an orchestrator and (unless `worker` is false) a worker named rune, in one account.
 * `user.cpr(...)` reaches it as the operator.
 */
export async function jobMesh({ config = {} as Settings, worker = true, size = 1 as 1 | 3, user = account() } = {}) {
  const store = await startStore(size);
  const configure = (who: Account, more: Settings) =>
    writeConfig(who, { name: 'rune', nats: { servers: store.urls, user: LOGIN.user, password: LOGIN.pass }, ...more });
  configure(user, config);
  const connection = await store.servers[0].client({
    servers: store.urls,
    ...LOGIN,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 50,
  });
  const call = <Name extends Verb>(verb: Name, params: CallInput<Name>, sender = 'operator') =>
    callOrchestrator(connection, sender, verb, params);

  const startOrchestrator = async (env: Record<string, string> = {}) => {
    const orchestrator = user.start(ownProgram('orchestrator'), { env });
    await orchestrator.printed('Answering calls');
    await eventually(async () => expect((await call('status', {})).leader, orchestrator.output.stderr).not.toBeNull());
    return orchestrator;
  };
  /** A worker with another name gets an account of its own. */
  const startWorker = async (name = 'rune', more: Settings = {}, who = name === 'rune' ? user : account()) => {
    if (who !== user) configure(who, { ...config, name, ...more });
    const started = who.start(ownProgram('worker'));
    await started.printed('Connected to NATS');
    await eventually(async () =>
      expect((await call('status', {})).workers, started.output.stderr).toContainEqual(
        expect.objectContaining({ name, live: true }),
      ),
    );
    return { ...started, user: who };
  };

  const apply = (jobs: Jobs) => call('apply', { jobs });
  /** Newest first. */
  const runsOf = async (job: string) => (await call('runs', { job, limit: 1000 })).runs;
  /** Starts a job by hand, and waits until it has ended and has no delivery pending. */
  const runNow = async (job: string) => {
    const { run } = await call('run', { job });
    return eventually(async () => {
      const ended = await call('output', { job, run });
      expect([ended.run.outcome, ...ended.run.delivery.map(({ status }) => status)].join(' ')).not.toMatch(
        /pending|running/,
      );
      return { ...ended.run, output: ended.output };
    });
  };

  const orchestrator = await startOrchestrator();
  const first = worker ? await startWorker() : undefined;
  return {
    user,
    store,
    connection,
    call,
    apply,
    runsOf,
    runNow,
    orchestrator,
    worker: first!,
    startOrchestrator,
    startWorker,
    configure,
  };
}

export type JobMesh = Awaited<ReturnType<typeof jobMesh>>;
