import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import {
  findProgram,
  isExecutable,
  withoutVariables,
  type Environment,
  type Unit,
  type UnitStatus,
} from '@agent-cpr/proc';

const isProfile = (home: string): boolean => basename(dirname(home)) === 'profiles';
const rootOf = (home: string): string => (isProfile(home) ? dirname(dirname(home)) : home);

/** The flag that pins a home. HERMES_HOME alone does not: a sticky profile overrides it. */
export function profileArguments(home: string): string[] {
  return ['-p', isProfile(home) ? basename(home) : 'default'];
}

/** The environment for running Hermes on `home`. With the gateway's own marker set, Hermes refuses some commands. */
export function hermesEnvironment(home: string, env: Environment): Environment {
  return { ...withoutVariables(env, /^_HERMES_GATEWAY$/), HERMES_HOME: home };
}

/** The configured program, else `hermes` from one of the PATHs, else from where its installer puts it. */
export function findHermes(
  home: string,
  configured: string | undefined,
  paths: readonly (string | undefined)[],
): string | undefined {
  const onPath = findProgram(configured ?? 'hermes', paths.join(':'));
  if (onPath !== undefined || configured !== undefined) return onPath;
  return [join(homedir(), '.local/bin/hermes'), join(rootOf(home), 'hermes-agent/venv/bin/hermes')].find(isExecutable);
}

/** The best first: an older Hermes has no gateway.log, and every CLI run writes to the other two. */
export function hermesLogFiles(home: string): string[] {
  return ['gateway.log', 'agent.log', 'errors.log'].map((name) => join(home, 'logs', name));
}

/** The units that `hermes gateway install` may have written for this home. */
export function installedUnits(home: string): Unit[] {
  const name = `hermes-gateway${isProfile(home) ? `-${basename(home)}` : ''}.service`;
  const folders = [
    ['user', join(homedir(), '.config/systemd/user')],
    ['system', '/etc/systemd/system'],
  ] as const;
  return folders.filter(([, folder]) => existsSync(join(folder, name))).map(([scope]) => ({ name, scope }));
}

/** Homes outside ~/.hermes share the plain unit name, so the name alone could be another gateway's. */
export function unitServesHome(unit: UnitStatus, home: string, userName: string): boolean {
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  const stated = unit.environment.HERMES_HOME;
  if (stated) return real(stated) === real(home);
  const runsAsThisUser = unit.scope === 'user' || (unit.user || 'root') === userName;
  return runsAsThisUser && real(rootOf(home)) === real(join(homedir(), '.hermes'));
}
