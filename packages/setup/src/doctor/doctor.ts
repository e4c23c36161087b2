import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { homedir, hostname } from 'node:os';
import {
  agentStateFolder,
  callerSettings,
  hasLogin,
  isServedElsewhere,
  meshFiles,
  readMesh,
  type Config,
  type ConfigFlags,
} from '@agent-cpr/config';
import { VERSION } from '@agent-cpr/protocol';
import { hasGateway } from '../gateway.ts';
import { findInstallation } from '../install/installation.ts';
import { isLingering } from '../install/manager.ts';
import { splitWords } from '../install/unit-syntax.ts';
import { homeUrls } from '../mesh/addresses.ts';
import { ownServerConfig, refusedReads } from '../mesh/permissions.ts';
import { withCurrentPermissions } from '../mesh/server-config.ts';
import { diagnose, type Diagnosis } from './diagnose.ts';
import type { Facts } from './facts.ts';
import { probeAdoption } from './probes/adoption.ts';
import { probeBridge } from './probes/bridge.ts';
import { readConfig } from './probes/config.ts';
import { certificates, privateFiles, trySqlite } from './probes/files.ts';
import { probeJobs } from './probes/jobs.ts';
import { NO_MESH, probeMesh } from './probes/mesh.ts';
import { observe } from './probes/observe.ts';
import { probeOps } from './probes/ops.ts';
import { probeTeams } from './probes/teams.ts';
import { probeUnits } from './probes/units.ts';

export type { Diagnosis } from './diagnose.ts';

const PROBE_TIMEOUT_MS = 10_000;
/** Beyond the limits of its own steps. */
const TEAMS_DEADLINE_MS = 120_000;

export interface DoctorOptions extends ConfigFlags {
  /** How long each probe may take. */
  timeoutMs?: number;
  /** How this user types `cpr`. */
  program: string;
}

/** Examines this host and its mesh. It changes nothing, and what it returns may be made public. */
export async function doctor(options: DoctorOptions): Promise<Diagnosis> {
  const facts = await gatherFacts(options, options.timeoutMs ?? PROBE_TIMEOUT_MS);
  const home = homedir().replace(/\/+$/, '');
  return diagnose(facts, {
    homes: [home, await realpath(home).catch(() => home)],
    hostname: hostname(),
    program: [...splitWords(options.program), ...(options.config ? ['--config', facts.config.paths.configFile] : [])],
  });
}

async function gatherFacts(flags: DoctorOptions, timeoutMs: number): Promise<Facts> {
  const installation = await observe(timeoutMs, findInstallation);
  const { value: found, failure = 'failed' } = installation;
  const unit = found?.daemon;
  const { config, configError, knowsServer, env } = await readConfig(flags, unit);
  const operator = callerSettings(config);
  const expectsDaemon = unit !== undefined || (hasPatient(config) && !onlyGivesOrders(config));
  // A unit whose files are gone is another check's finding.
  const command = unit?.command.slice(0, 2).every(existsSync) ? unit.command : [];
  const [mesh, units, files, certificateFiles, sqlite, jobs, refusedCalls, bridge, ops, adoption] = await Promise.all([
    knowsServer
      ? probeMesh(config, operator, expectsDaemon ? ['daemon', 'operator'] : ['operator'], timeoutMs)
      : NO_MESH,
    found ? observe(timeoutMs, () => probeUnits(found, config)) : { failure },
    observe(timeoutMs, () => privateFiles(config, operator, unit?.loginFiles ?? [])),
    observe(timeoutMs, () => certificates(config)),
    observe(timeoutMs, () => trySqlite(command, timeoutMs)),
    knowsServer ? observe(timeoutMs, () => probeJobs(config, timeoutMs)) : { failure: 'config' as const },
    knowsServer ? observe(timeoutMs, () => refusedReads(config, timeoutMs)) : { failure: 'config' as const },
    env && probeBridge(config, env, timeoutMs),
    env && probeOps(config, timeoutMs),
    probeAdoption(config, knowsServer, timeoutMs),
  ]);
  const serverConfig = await ownServerConfig(config);
  return {
    nowMs: Date.now(),
    version: VERSION,
    nodeVersion: process.versions.node,
    config,
    configError,
    ...mesh,
    jobs,
    bridge,
    ops,
    teams:
      'value' in jobs && jobs.value?.status.value
        ? await observe(TEAMS_DEADLINE_MS + timeoutMs, () => probeTeams(config, timeoutMs, flags.timeoutMs))
        : { failure: 'no_daemon' },
    refusedCalls,
    ...adoption,
    isServerConfigStale: serverConfig && withCurrentPermissions(serverConfig.text) !== serverConfig.text,
    record: await recordOf(config),
    isServedElsewhere: isServedElsewhere(operator),
    expectsDaemon: expectsDaemon || (mesh.daemon.value !== undefined && !onlyGivesOrders(config)),
    units,
    isLingering: isLingering(),
    privateFiles: files,
    certificates: certificateFiles,
    sqlite,
  };
}

async function recordOf(config: Config): Promise<Facts['record']> {
  const mesh = await readMesh(meshFiles(config).record).catch(() => undefined);
  return mesh?.made_by === 'init' ? { guest: mesh.guest, servers: homeUrls(mesh) } : undefined;
}

/** A host that joined as a viewer or an operator has no key for a daemon, whatever else is on it. */
function onlyGivesOrders(config: Config): boolean {
  return existsSync(meshFiles(config).membership) && config.operator !== undefined && !hasLogin(config.nats);
}

function hasPatient(config: Config): boolean {
  return hasGateway(config) || config.watch.heal || existsSync(agentStateFolder(config.paths.stateDir, config.name));
}
