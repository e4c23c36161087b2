import { dirname, join } from 'node:path';
import { pathsFor, type ConfigFlags, type Paths, type Variables } from '@agent-cpr/config';
import { definedOnly } from '../variables.ts';
import { findInstallation } from './installation.ts';
import { ownUnitsIn } from './manager.ts';

/** Where this account's units and data are. */
export interface Footprint {
  unitFolder: string;
  hasManager: boolean;
  /** Those of the installed daemon, and with none those of this command. */
  flags: ConfigFlags;
  env: Variables;
  paths: Paths;
  /** What a later command needs to find the same paths. */
  namedBy: { env: Record<string, string>; config: string | null };
}

/** It does without a manager, unless there are units that only one could remove. */
export async function findFootprint({ config }: Pick<ConfigFlags, 'config'>): Promise<Footprint> {
  const usualUnitFolder = join(dirname(usualPaths(process.env).configFile), '..', 'systemd', 'user');
  const found = await findInstallation().catch(async (error: unknown) => {
    if ((await ownUnitsIn(usualUnitFolder)).length > 0) throw error;
    return undefined;
  });
  const flags = found?.daemon?.flags ?? { config };
  const cache = process.env.HOME === found?.manager.env.HOME ? { XDG_CACHE_HOME: process.env.XDG_CACHE_HOME } : {};
  const env: Variables = found?.daemon ? { ...cache, ...found.manager.env, ...found.daemon.env } : process.env;
  const paths = pathsFor(env, flags.config);
  const { CPR_HOME, XDG_CONFIG_HOME, XDG_STATE_HOME } = env;
  return {
    unitFolder: found?.manager.unitFolder ?? usualUnitFolder,
    hasManager: found !== undefined,
    flags,
    env,
    paths,
    namedBy: {
      env: definedOnly(CPR_HOME ? { CPR_HOME: dirname(paths.stateDir) } : { XDG_CONFIG_HOME, XDG_STATE_HOME }),
      config: flags.config ? paths.configFile : null,
    },
  };
}

/** The folders that bear this project's name, and so hold nothing of another program's. */
export function usualPaths(env: Variables): Paths {
  return pathsFor({ ...env, CPR_HOME: undefined });
}
