import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectBus, type NatsConnection } from '@agent-cpr/bus';
import type { CallInput, CallResult, Jobs, Verb } from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import { callerSettings, loadConfig, OPERATOR, type NatsSettings } from '@agent-cpr/config';
import { freePort } from '@agent-cpr/http';
import { ownProgram, sleep, type Environment } from '@agent-cpr/proc';
import { stringify } from 'yaml';
import { SYNC_ALWAYS } from '../../../packages/setup/src/mesh/server-config.ts';
import { Streams } from '../../../services/orchestrator/src/store/streams.ts';
import type { CommandLine, Lab } from '../lab.ts';
import { natsServer } from '../programs.ts';
import type { Starts } from './starts.ts';

const JOBS_PER_CALL = 2000;

export interface JobMesh {
  lab: Lab;
  /** Makes `cpr` and the services read this mesh's config. */
  env: Environment;
  syncsEveryWrite: boolean;
  serverPid: number;
  /** Resolves with its pid once it takes a login. */
  startServer: () => Promise<number>;
  /** As the operator. */
  call: <Name extends Verb>(verb: Name, params: CallInput<Name>) => Promise<CallResult<Name>>;
  /** With the orchestrator's key, until the server is stopped. */
  store: Streams;
}

/** A mesh that `cpr init` made, with its keys and permissions, and its server running. */
export async function startJobMesh(lab: Lab, folder: string, settings: object = {}): Promise<JobMesh> {
  lab.write(`${folder}/config.yaml`, stringify({ name: 'rune', ...settings }));
  const env = { CPR_HOME: join(lab.folder, folder) };
  await lab.run([...ownProgram('cpr'), 'init', '--port', String(await freePort())], env);
  const [server, serverConfig] = [await natsServer(), join(env.CPR_HOME, 'nats-server.conf')];
  const logIn = async (login: NatsSettings): Promise<NatsConnection> => {
    const connection = await lab.waitFor('nats-server', () => connectBus(login, { label: 'bench' }), 5);
    lab.onClose(() => connection.close());
    return connection;
  };
  const caller = callerSettings(await loadConfig({}, env));
  let operator: NatsConnection;
  const startServer = async (): Promise<number> => {
    const pid = lab.start([server, '-c', serverConfig]);
    operator = await logIn(caller);
    return pid;
  };
  const serverPid = await startServer();
  return {
    ...{ lab, env, serverPid, startServer },
    syncsEveryWrite: readFileSync(serverConfig, 'utf8').includes(SYNC_ALWAYS),
    call: (verb, params) => callOrchestrator(operator, OPERATOR, verb, params),
    store: await Streams.open(await logIn((await loadConfig({ service: 'orchestrator' }, env)).nats)),
  };
}

/** Resolves with its pid once it leads. */
export async function startLeader(mesh: JobMesh, command: CommandLine = ownProgram('orchestrator')): Promise<number> {
  const pid = mesh.lab.start(command, mesh.env);
  await mesh.lab.waitFor('a leader', async () => (await mesh.call('status', {})).leader?.pid === pid, 10);
  return pid;
}

export async function startWorker(mesh: JobMesh): Promise<number> {
  const pid = mesh.lab.start(ownProgram('worker'), mesh.env);
  await mesh.lab.waitFor('the worker', async () => (await mesh.call('status', {})).workers.some(({ live }) => live));
  return pid;
}

export async function applyJobs(mesh: JobMesh, jobs: [name: string, job: Jobs[string]][]): Promise<void> {
  for (let first = 0; first < jobs.length; first += JOBS_PER_CALL)
    await mesh.call('apply', { jobs: Object.fromEntries(jobs.slice(first, first + JOBS_PER_CALL)) });
}

export async function untilIdle({ lab, call }: JobMesh): Promise<void> {
  const isIdle = async (): Promise<boolean> => {
    const { running, pending } = (await call('status', {})).jobs;
    return running + pending === 0;
  };
  await lab.waitFor('every result to be stored', isIdle, 10);
}

/** Jobs that are each due every second, and between them every `everyMs`, at `phaseMs` past each multiple of it. */
export async function applyProbes(
  mesh: JobMesh,
  { script }: Starts,
  { everyMs, phaseMs, ...more }: { everyMs: number; phaseMs: number } & Pick<Jobs[string], 'repeat' | 'overlap'>,
): Promise<void> {
  for (let atMs = phaseMs; atMs < 1000; atMs += everyMs) {
    // An interval counts from the moment when it is applied.
    await sleep(1000 - ((Date.now() - atMs) % 1000));
    await applyJobs(mesh, [[`probe-${atMs}`, { schedule: 'every 1s', script, ...more }]]);
  }
}
