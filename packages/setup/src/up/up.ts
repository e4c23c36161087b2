import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { loadConfig, membersOf, meshFiles, readMesh, type Config, type ConfigFlags } from '@agent-cpr/config';
import { makePrivateFolder } from '@agent-cpr/files';
import { tryLock, type Lock } from '@agent-cpr/proc';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { needsBridge } from '../bridge.ts';
import { hasGateway } from '../gateway.ts';
import { interruptibly } from '../interruption.ts';
import { jobServicesOf } from '../mesh/job-roles.ts';
import { gatesHere } from '../ops/gates.ts';
import { ensureNatsServer, type FetchOptions } from '../nats-server.ts';
import { Children, failureOf, type Child } from './children.ts';
import { setPracticeAgents } from './practice-keys.ts';
import { PRACTICE_AGENTS } from './practice.ts';
import { readinessOf, type Readiness } from './readiness.ts';
import { chooseServices, SERVICES, type ServiceName } from './services.ts';
import { serviceFolder, type Shared } from './stage.ts';
import { foreignServer, memberServer, prepareServer, type Venue } from './venue.ts';
import { pageAmong } from './web.ts';

export interface UpOptions extends ConfigFlags {
  /** How this user types `cpr`. */
  program: string;
  port?: number;
  practice?: boolean;
  /** Service names, separated by commas. */
  only?: string;
}

export interface UpEvents {
  say: (line: string) => void;
  ready: (readiness: Readiness) => void;
}

/** Runs the services in the foreground. Returns after Ctrl-C, and throws when one fails; either way all have ended. */
export async function up(options: UpOptions, { say, ready }: UpEvents): Promise<void> {
  const config = await loadConfig(options);
  const hasJoined = existsSync(meshFiles(config).membership);
  const isPractice = await choosePractice(config, options, hasJoined);
  const names = chooseServices(options.only ?? (hasJoined ? await servicesOfMember(config, isPractice) : undefined));

  await interruptibly(async (signal) => {
    const children = await Children.tiedToThisProcess(signal);
    const locks = new Map<ServiceName, Lock>();
    try {
      for (const name of names) locks.set(name, await lockService(config, name));
      const venue = await venueOf(config, options, names, { say, signal });
      const shared: Shared = { config, flags: options, venue, services: names, isPractice, children, signal, say };
      const vital: Child[] = [];
      for (const name of names) {
        await SERVICES[name].sweep?.(serviceFolder(config, name));
        vital.push(...(await SERVICES[name].start({ ...shared, folder: serviceFolder(config, name) })));
      }
      ready(await readinessOf(shared, options.program, await pageAmong(config, vital)));
      await supervise(vital, signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      await children.stop();
      if (isPractice && locks.has('cpr'))
        await setPracticeAgents(config, []).catch((error: unknown) => say(messageOf(error)));
      for (const [name, lock] of locks) {
        await SERVICES[name].sweep?.(serviceFolder(config, name));
        await lock.release();
      }
    }
  });
}

/** A host that joined a mesh uses that mesh's servers, and runs only what its invitation was for. */
async function servicesOfMember(config: Config, isPractice: boolean): Promise<string> {
  if (isPractice) return 'nats,cpr';
  const server = existsSync(meshFiles(config).serverConfig) ? ['nats'] : [];
  return [
    ...server,
    'cpr',
    ...(await jobServicesOf(config)),
    ...((await needsBridge(config)) ? ['bridge'] : []),
    ...((await gatesHere(config)).length > 0 ? ['gate'] : []),
    ...(config.namesWeb ? ['web'] : []),
  ].join();
}

async function venueOf(
  config: Config,
  { port, config: flag }: UpOptions,
  names: ServiceName[],
  voice: FetchOptions,
): Promise<Venue> {
  if (!names.includes('nats')) return foreignServer(config, port);
  // Its version decides what its config may say.
  await ensureNatsServer(config.paths.cacheDir, voice);
  return (await memberServer(config)) ?? prepareServer(config, { port, config: flag, say: (line) => voice.say(line) });
}

/** Practice agents stay out of a mesh in which they would take the requests meant for real hosts. */
async function choosePractice(config: Config, { practice }: UpOptions, hasJoined: boolean): Promise<boolean> {
  const files = meshFiles(config);
  const mesh = await readMesh(files.record);
  const namesake = (mesh?.made_by === 'init' ? membersOf(mesh) : []).find(
    ({ name, origin }) => origin === 'invite' && PRACTICE_AGENTS.some((agent) => agent === name),
  );
  // The other servers of a cluster would not know their keys.
  const isCluster = (mesh?.servers.length ?? 0) > 1;
  if (practice && (namesake || isCluster || (hasJoined && existsSync(files.serverConfig))))
    throw new MeshError('usage', `Practice agents would mix with the real ones of the mesh in ${files.folder}.`, {
      nextStep: 'Give them a CPR_HOME and a --port of their own.',
    });
  return practice ?? !(namesake ?? (hasJoined || isCluster || hasGateway(config)));
}

async function lockService(config: Config, name: ServiceName): Promise<Lock> {
  await makePrivateFolder(serviceFolder(config, name));
  const lock = await tryLock(serviceFolder(config, name));
  if (lock) return lock;
  throw new MeshError('busy', `Another \`cpr up\` already runs ${name} from ${config.paths.stateDir}.`, {
    nextStep: 'Use that one, stop it with Ctrl-C, or give this one a CPR_HOME and a --port of its own.',
  });
}

async function supervise(vital: Child[], signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  await Promise.race([once(signal, 'abort'), ...vital.map(({ ended }) => ended)]);
  const lost = vital.find(({ ending }) => ending);
  if (lost?.ending) throw await failureOf(lost, lost.ending);
}
