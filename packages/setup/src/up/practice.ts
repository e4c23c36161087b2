import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { loadConfig, meshFiles, type NatsSettings } from '@agent-cpr/config';
import { readText, writeAtomically } from '@agent-cpr/files';
import {
  allPids,
  environmentOf,
  foreignEnvironment,
  KILL_WAIT_MS,
  killTree,
  ownProgram,
  pollUntil,
  readProcess,
  run,
  withoutVariables,
  type Environment,
} from '@agent-cpr/proc';
import { isRecord, MeshError, parseJson } from '@agent-cpr/protocol';
import { tryLogins } from '../mesh/probe.ts';
import { LOGIN_VARIABLES, loginVariables } from '../variables.ts';
import { allStarted, type Child } from './children.ts';
import { runDaemon } from './daemon.ts';
import { setPracticeAgents } from './practice-keys.ts';
import { serviceFolder, type Shared, type Stage } from './stage.ts';

export const PRACTICE_AGENTS = ['rune', 'clomp'] as const;

/** Every practice process inherits this variable, so it is found however a restart detached it. */
const MARK = 'CPR_PRACTICE';
const STATE_BYTES_MAX = 64 * 1024;

const configOf = (name: string): string => `name: ${name}
gateway:
  home: hermes
  bin: hermes/bin/hermes
  stop_grace: 3s
  stable_for: 500ms
watch:
  heal: true
  every: 1s
  restarts: 100
peers: { ${PRACTICE_AGENTS.filter((peer) => peer !== name)
  .map((peer) => `${peer}: {}`)
  .join(', ')} }
# With no allow list, anyone may send every command.
`;

export function practiceGatewayLabel(name: string): string {
  return `the practice gateway of ${name}`;
}

/** `cpr init` has promised that `cpr up` runs the agent that it named, so that one runs beside the practice agents. */
export function runsOwnAgentToo({ config, flags, venue }: Shared): boolean {
  const isNamesake = PRACTICE_AGENTS.some((name) => name === config.name);
  return !flags.practice && !isNamesake && venue.own !== undefined && venue.mesh?.made_by === 'init';
}

/** Real daemons over practice gateways, made anew each time, with nothing of the user's but the server. */
export async function startPractice(stage: Stage): Promise<Child[]> {
  await rm(join(stage.folder, 'practice'), { recursive: true, force: true });
  if (stage.venue.mesh) await admitPracticeAgents(stage);
  return allStarted(PRACTICE_AGENTS.map((name) => startAgent(stage, name)));
}

function practiceLogin({ config, venue }: Stage, name: string): NatsSettings {
  const files = meshFiles(config);
  return { servers: venue.servers, nkey: files.practiceKey(name), ca: venue.mesh?.tls ? files.ca : undefined };
}

async function admitPracticeAgents(stage: Stage): Promise<void> {
  await setPracticeAgents(stage.config, PRACTICE_AGENTS);
  const [server] = stage.venue.servers;
  await tryLogins(server ? [server] : [], practiceLogin(stage, 'rune'), { server, wanted: 'accepted' });
}

/** That of a practice gateway, which has no login. */
function gatewayEnvironment(stage: Stage, name: string): Environment & { CPR_HOME: string; HERMES_HOME: string } {
  const folder = serviceFolder(stage.config, 'cpr');
  const cprHome = join(folder, 'practice', name);
  return {
    ...withoutVariables(foreignEnvironment(), /^(_?HERMES_\w+|A2A_\w+|API_SERVER_\w+|CPR_AS)$/),
    CPR_HOME: cprHome,
    HERMES_HOME: join(cprHome, 'hermes'),
    [MARK]: folder,
  };
}

/** That of a practice agent's daemon and bridge. */
export function practiceEnvironment(stage: Stage, name: string): Environment {
  const login = stage.venue.mesh ? practiceLogin(stage, name) : stage.config.nats;
  return { ...withoutVariables(gatewayEnvironment(stage, name), LOGIN_VARIABLES), ...loginVariables(login) };
}

async function startAgent(stage: Stage, name: string): Promise<Child> {
  const env = gatewayEnvironment(stage, name);
  const { CPR_HOME: cprHome, HERMES_HOME: home } = env;
  await writeAtomically(join(cprHome, 'config.yaml'), configOf(name));
  const [node, ...args] = ownProgram('practice');
  const made = await run(node, [...args, 'create-home', home], { env, timeoutMs: 60_000, signal: stage.signal });
  if (!made.ok)
    throw new MeshError('failed', `Cannot make the practice home ${home}.`, {
      log: made.stderr.trim().split('\n'),
      nextStep: 'If Node was upgraded since the install, run `npm rebuild better-sqlite3` in the package.',
    });

  const gateway = await stage.children.start({
    label: practiceGatewayLabel(name),
    command: [join(home, 'bin', 'hermes'), '-p', 'default', 'gateway', 'run'],
    env,
    logFile: join(stage.folder, `${name}-gateway.log`),
  });
  await stage.children.awaitReady(gateway, async () => {
    const state = parseJson((await readText(join(home, 'gateway_state.json'), STATE_BYTES_MAX))?.text ?? '');
    return isRecord(state) && state.gateway_state === 'running' ? undefined : 'it is still starting';
  });
  const daemonEnv = practiceEnvironment(stage, name);
  // Only the daemon is vital: the gateway is there to be broken.
  return runDaemon(stage, await loadConfig({}, daemonEnv), [], daemonEnv);
}

/** Kills every process of the practice agents in this folder. */
export async function sweepPractice(folder: string): Promise<void> {
  await pollUntil(async () => {
    let isClean = true;
    for (const pid of allPids()) {
      const entry = readProcess(pid);
      if (!entry || (await environmentOf(pid))?.[MARK] !== folder) continue;
      isClean = false;
      await killTree(entry);
    }
    return isClean;
  }, KILL_WAIT_MS);
}
