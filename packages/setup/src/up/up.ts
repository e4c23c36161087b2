import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig, type Config, type ConfigFlags } from '@agent-cpr/config';
import { makePrivateFolder } from '@agent-cpr/files';
import { tryLock, type Lock } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { interruptibly } from '../interruption.ts';
import { Children, failureOf, type Child } from './children.ts';
import { PRACTICE_AGENTS, practiceGatewayLabel } from './practice.ts';
import { localServerUrl } from './server.ts';
import { chooseServices, SERVICES, type ServiceName } from './services.ts';
import type { Stage } from './stage.ts';
import { writeStarterConfig } from './starter-config.ts';
import { commandWriter, practiceTour, realTour } from './tour.ts';

export interface UpOptions extends ConfigFlags {
  /** How this user types `cpr`. */
  program: string;
  port?: number;
  practice?: boolean;
  /** Service names, separated by commas. */
  only?: string;
}

export interface Readiness {
  servers: string[];
  agents: string[];
  practice: boolean;
  /** The same for people, with what to try next. The first starts with "ready". */
  lines: string[];
}

export interface UpEvents {
  say: (line: string) => void;
  ready: (readiness: Readiness) => void;
}

type Shared = Omit<Stage, 'folder'>;

/** Runs the services in the foreground. Returns after Ctrl-C, and throws when one fails; either way all have ended. */
export async function up(options: UpOptions, { say, ready }: UpEvents): Promise<void> {
  const names = chooseServices(options.only);
  const config = await loadConfig(options);
  const ownsServer = names.includes('nats');
  const isLocal = ownsServer || options.port !== undefined;
  const servers = isLocal ? [localServerUrl(options.port, config.nats.servers)] : config.nats.servers;
  const isPractice = options.practice ?? !hasGateway(config);

  await interruptibly(async (signal) => {
    const children = await Children.tiedToThisProcess(signal);
    const shared: Shared = { config, flags: options, servers, ownsServer, isPractice, children, signal, say };
    const locks = new Map<ServiceName, Lock>();
    try {
      for (const name of names) locks.set(name, await lockService(config, name));
      const vital: Child[] = [];
      for (const name of names) {
        await SERVICES[name].sweep?.(folderOf(config, name));
        vital.push(...(await SERVICES[name].start({ ...shared, folder: folderOf(config, name) })));
      }
      // Without CPR_HOME, the config is also that of an installed daemon, which must keep its own server.
      if (ownsServer && process.env.CPR_HOME && !options.config)
        await writeStarterConfig(config.paths.configFile, servers.join());
      ready(await readiness(shared, names, options));
      await supervise(vital, signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      await children.stop();
      for (const [name, lock] of locks) {
        await SERVICES[name].sweep?.(folderOf(config, name));
        await lock.release();
      }
    }
  });
}

function hasGateway({ namesGateway, gateway }: Config): boolean {
  return namesGateway || (gateway.kind === 'hermes' && existsSync(gateway.home));
}

function folderOf(config: Config, name: ServiceName): string {
  return join(config.paths.stateDir, 'up', name);
}

async function lockService(config: Config, name: ServiceName): Promise<Lock> {
  await makePrivateFolder(folderOf(config, name));
  const lock = await tryLock(folderOf(config, name));
  if (lock) return lock;
  throw new MeshError('busy', `Another \`cpr up\` already runs ${name} from ${config.paths.stateDir}.`, {
    nextStep: 'Use that one, stop it with Ctrl-C, or give this one a CPR_HOME and a --port of its own.',
  });
}

async function readiness(shared: Shared, names: ServiceName[], options: UpOptions): Promise<Readiness> {
  const { config, servers, isPractice, children } = shared;
  const closing = `Logs are in ${join(config.paths.stateDir, 'up')}. Ctrl-C stops what was started here.`;
  if (!names.includes('cpr'))
    return { servers, agents: [], practice: false, lines: [`ready: a NATS server at ${servers.join()}`, closing] };
  const cpr = await commandWriter(options.program, options, servers);
  const tour = isPractice
    ? practiceTour(cpr, children.pidOf(practiceGatewayLabel('rune')), options.practice === true)
    : realTour(cpr, config);
  const agents = isPractice ? [...PRACTICE_AGENTS] : [config.name];
  const heading = `ready: ${agents.join(' and ')}${isPractice ? ' (practice)' : ''} at ${servers.join(', ')}`;
  return { servers, agents, practice: isPractice, lines: [heading, '', ...tour, '', closing] };
}

async function supervise(vital: Child[], signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  await Promise.race([once(signal, 'abort'), ...vital.map(({ ended }) => ended)]);
  const lost = vital.find(({ ending }) => ending);
  if (lost?.ending) throw await failureOf(lost, lost.ending);
}
