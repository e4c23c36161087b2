import { rm, rmdir } from 'node:fs/promises';
import { basename, dirname, sep } from 'node:path';
import { loadConfig, pathsFor, type Paths } from '@agent-cpr/config';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { definedOnly } from '../variables.ts';
import { findFootprint, usualPaths, type Footprint } from './footprint.ts';
import { findLeftovers } from './leftovers.ts';
import { entriesIn, ownData } from './own-data.ts';
import { findPointers } from './pointers.ts';
import { clearAway, installedUnits, isAdopted, type Uninstalled, type UninstallOptions } from './uninstall.ts';
import { isPresent } from './unit-files.ts';

export interface PurgePlan {
  /** The units that go first. */
  units: string[];
  delete: string[];
  /** What lies among it, and cannot be shown to be ours. */
  keep: string[];
}

export interface Purged extends Uninstalled {
  deleted: string[];
  kept: string[];
}

/** What a purge would do. It changes nothing, and throws where a purge would refuse. */
export async function planPurge(options: UninstallOptions): Promise<PurgePlan> {
  const footprint = await findPurgeable(options);
  const units = (await installedUnits(footprint.unitFolder)).map(({ name }) => name);
  return { units, ...(await survey(footprint)) };
}

/** Uninstalls, and once nothing is seen to run, deletes the config, the keys, the state and the cache. */
export async function purge(options: UninstallOptions): Promise<Purged> {
  const footprint = await findPurgeable(options);
  const uninstalled = await clearAway(footprint, options);
  // The unit that was put back may run this package too.
  const [user] = [...uninstalled.still_running, ...(await findLeftovers(footprint.paths, []))];
  if (user)
    throw new MeshError('busy', `${user.program} (pid ${user.pid}) still runs, so nothing was deleted.`, {
      nextStep: `Stop ${user.unit ?? 'it'}, and run this again.`,
    });
  const { delete: deleted, keep: kept } = await survey(footprint);
  for (const path of deleted)
    await rm(path, { recursive: true, force: true }).catch((error: unknown) => {
      throw new MeshError('failed', `Cannot delete ${path}: ${messageOf(error)}.`, {
        nextStep: 'Delete it yourself, and run this again for the rest.',
      });
    });
  // Deepest first. It fails, as it should, for a folder that still holds something.
  for (const folder of foldersAround(deleted, footprint.paths).sort().reverse())
    await rmdir(folder).catch(() => undefined);
  return { ...uninstalled, data: [], deleted, kept };
}

async function findPurgeable(options: UninstallOptions): Promise<Footprint> {
  const footprint = await findFootprint(options);
  const { paths, env, flags } = footprint;
  const { HOME, CPR_HOME, XDG_CONFIG_HOME, XDG_STATE_HOME } = process.env;
  const folders = definedOnly({ HOME, CPR_HOME, XDG_CONFIG_HOME, XDG_STATE_HOME });
  const asked = pathsFor({ ...env, ...folders }, options.config ?? flags.config);
  if (asked.configFile !== paths.configFile || asked.stateDir !== paths.stateDir)
    throw new MeshError(
      'usage',
      `The installed services use ${paths.configFile} and ${paths.stateDir}, and this command names other data. Nothing was changed.`,
      {
        nextStep:
          'To delete theirs, check --config, CPR_HOME, HOME and the XDG variables. To delete the other, run `cpr uninstall` first.',
      },
    );
  // A mistyped path would still cost the state, which --config does not move.
  if (options.config && !(await isPresent(paths.configFile)))
    throw new MeshError('config', `There is no config file at ${paths.configFile}. Nothing was changed.`, {
      nextStep: 'Check the path after --config.',
    });
  if (isAdopted(paths))
    throw new MeshError(
      'failed',
      'Jobs and settings were adopted from this account, and the record that puts them back would be deleted. Nothing was changed.',
      { nextStep: 'Run `cpr adopt --undo` first.' },
    );
  return footprint;
}

async function survey({ paths, flags, env }: Footprint): Promise<Omit<PurgePlan, 'units'>> {
  const config = await loadConfig(flags, env).catch(() => undefined);
  const data = await ownData(paths, usualPaths(env), config);
  const pointers = await findPointers(
    config?.gateway,
    [env.PATH, process.env.PATH, `${env.HOME ?? ''}/.local/bin`].join(':'),
  );
  const folders = foldersAround(data, paths);
  const neighbours = (await Promise.all(folders.map(entriesIn))).flat();
  return {
    delete: [...pointers.map(({ path }) => path), ...data],
    keep: neighbours.filter((path) => !data.includes(path) && !folders.includes(path)).sort(),
  };
}

/** The folders between these paths and the config's folder, the state or the cache, with those three. */
function foldersAround(found: string[], { configFile, stateDir, cacheDir }: Paths): string[] {
  const tops = [dirname(configFile), stateDir, cacheDir];
  const isInside = (path: string): boolean => tops.some((top) => (path + sep).startsWith(top + sep));
  const above = (path: string): string[] =>
    basename(path) && isInside(dirname(path)) ? [dirname(path), ...above(dirname(path))] : [];
  return [...new Set(found.flatMap(above))];
}
