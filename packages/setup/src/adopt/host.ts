import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expandPath, loadConfig, type Config, type ConfigFlags } from '@agent-cpr/config';
import { readConfig } from '../doctor/probes/config.ts';
import { findInstallation } from '../install/installation.ts';
import { DAEMON_UNIT, isUp, statusOf } from '../install/manager.ts';
import { readInvocation } from '../install/old-unit.ts';
import { isForeignUnit } from '../install/steps.ts';
import { backupFolder, isPresent } from '../install/unit-files.ts';
import { isSameServers } from '../mesh/host-config.ts';
import { jobServicesOf } from '../mesh/job-roles.ts';
import { obstacleOf, type Obstacle } from './mover.ts';

/** What runs this account's agent now. */
export interface Host {
  /** With the name and the home that a unit gives. */
  config: Config;
  /** Set where systemd cannot be reached. */
  noManager?: Obstacle;
  /** Whether `cpr install` wrote the daemon's unit. */
  hasUnits: boolean;
  /** Whether the config is that of a mesh, or names a server that runs jobs. */
  isMember: boolean;
  /** Without a manager, only its file is known. It is our own where that still stands on an older daemon's server. */
  oldDaemon?: { file: string; name?: string; servers?: string[]; isRunning?: boolean };
}

export async function surveyHost(flags: ConfigFlags): Promise<Host> {
  const saved = await loadConfig(flags);
  const isMember = (await jobServicesOf(saved)).includes('worker');
  const host: Host = { config: saved, hasUnits: false, isMember };
  let installation;
  try {
    installation = await findInstallation();
  } catch (error) {
    const file = join(expandPath('~/.config/systemd/user', '.', process.env), DAEMON_UNIT);
    return { ...host, noManager: obstacleOf(error), oldDaemon: existsSync(file) ? { file } : undefined };
  }
  const { manager, daemon } = installation;
  const place = { folder: manager.unitFolder, name: DAEMON_UNIT };
  const file = join(place.folder, place.name);
  if (daemon) {
    const { config } = await readConfig(flags, daemon);
    const { name, nats } = config;
    const isLeftBehind =
      isMember && !isSameServers(nats.servers, saved.nats.servers) && (await isPresent(backupFolder(place)));
    if (!isLeftBehind) return { ...host, hasUnits: true, config };
    return { ...host, config: { ...saved, gateway: config.gateway }, oldDaemon: { file, name, servers: nats.servers } };
  }

  const status = await statusOf(place);
  if (!(await isForeignUnit(place, status))) return host;
  const old = await readInvocation(status, manager);
  const { name, hermesHome = old.env.HERMES_HOME } = old.flags;
  const asItRuns = await loadConfig(
    { ...old.flags, name: flags.name ?? name, config: flags.config, hermesHome },
    { ...process.env, ...old.env },
  );
  const oldDaemon = { file, name, servers: asItRuns.nats.servers, isRunning: isUp(status) };
  return { ...host, oldDaemon, config: isMember ? await loadConfig({ ...flags, hermesHome }) : asItRuns };
}
