import { rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { haltFile, loadConfig } from '@agent-cpr/config';
import { makePrivateFolder } from '@agent-cpr/files';
import { loadBridgeSettings } from '@agent-cpr/peers';
import { ownProgram, type Environment } from '@agent-cpr/proc';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { askAboutBridge, hasBridgeStarted } from '../bridge.ts';
import { warningsIn } from '../daemon-log.ts';
import { allStarted, type Child } from './children.ts';
import { PRACTICE_AGENTS, practiceEnvironment } from './practice.ts';
import { serviceEnvironment } from './service-settings.ts';
import type { Stage } from './stage.ts';

/** A bridge first ends its turn, and hands in the result. */
const STOP_GRACE_MS = 25_000;
const ASK_TIMEOUT_MS = 3000;

/** The bridge of this host's agent, and those of the practice agents. */
export async function startBridges(stage: Stage): Promise<Child[]> {
  const { config, flags } = stage;
  const hasPractice = stage.isPractice && stage.services.includes('cpr');
  const hasOwn = (!hasPractice || config.namesBridge) && (await isBlockSound(stage));
  const practice = hasPractice ? PRACTICE_AGENTS.filter((name) => !hasOwn || name !== config.name) : [];
  if (hasOwn && hasPractice)
    stage.say(`The bridge of ${config.name} is no practice: your config's bridge block answers for that name.`);
  const starts = practice.map((name) => startPracticeBridge(stage, name));
  if (hasOwn) starts.push(startBridge(stage, serviceEnvironment(stage), flags.config && config.paths.configFile));
  return allStarted(starts);
}

/** A fault in the block must not cost the user the other services, unless the bridge was asked for by name. */
async function isBlockSound(stage: Stage): Promise<boolean> {
  try {
    await loadBridgeSettings(stage.config);
    return true;
  } catch (error) {
    if (!(error instanceof MeshError) || stage.flags.only !== undefined) throw error;
    stage.say(`The bridge is not started, so ${stage.config.name} answers no peer. ${error.message}`);
    return false;
  }
}

async function startPracticeBridge(stage: Stage, name: string): Promise<Child> {
  const env = practiceEnvironment(stage, name);
  const { stateDir } = (await loadConfig({}, env)).paths;
  // So that `cpr halt --local` halts the practice agents too.
  await makePrivateFolder(stateDir);
  await rm(haltFile(stateDir), { force: true });
  await symlink(haltFile(stage.config.paths.stateDir), haltFile(stateDir));
  return startBridge(stage, env, undefined);
}

async function startBridge(stage: Stage, env: Environment, configFile: string | undefined): Promise<Child> {
  const servers = stage.venue.servers.join(',');
  const config = await loadConfig({ config: configFile, nats: servers }, env);
  const child = await stage.children.start({
    label: `the bridge of ${config.name}`,
    command: [...ownProgram('bridge'), '--nats', servers, ...(configFile ? ['--config', configFile] : [])],
    env,
    logFile: join(stage.folder, `${config.name}.log`),
    stopGraceMs: STOP_GRACE_MS,
    ownsTree: true,
  });
  await stage.children.awaitReady(child, async () => {
    if (!(await hasBridgeStarted(config, child.pid))) return 'it is still starting';
    if (!stage.services.includes('orchestrator')) return undefined;
    return askAboutBridge(config, 'cpr readiness check', ASK_TIMEOUT_MS).then(
      (peer) => (peer?.state === 'up' ? undefined : 'the orchestrator has not heard it yet'),
      messageOf,
    );
  });
  for (const warning of await warningsIn(child.logFile)) stage.say(`The bridge of ${config.name} says: ${warning}`);
  return child;
}
