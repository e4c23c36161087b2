import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { adoptionFile, agentStateFolder, type ConfigFlags, type Paths } from '@agent-cpr/config';
import { pollUntil } from '@agent-cpr/proc';
import { formatDuration, MeshError } from '@agent-cpr/protocol';
import { interruptibly } from '../interruption.ts';
import { findFootprint, type Footprint } from './footprint.ts';
import { endLeftovers, findLeftovers, processesOf, type Leftover } from './leftovers.ts';
import { control, DAEMON_UNIT, isOwnUnit, isUp, statusOf, stopUnit, type UnitPlace } from './manager.ts';
import { requireSafeToStop } from './old-unit.ts';
import {
  backupFolder,
  dropIfEmpty,
  isPresent,
  previousFolder,
  restoreUnit,
  setAside,
  withUnitFolderLock,
} from './unit-files.ts';
import { UNITS, unknownUnitsIn } from './units.ts';
import { workInHand } from './work-in-hand.ts';

/** A repair stops the gateway and starts it again, which by default may take 30 s and 60 s. */
const REPAIR_WAIT_MS = 120_000;
const KEPT_WORK = 'What a team had not pushed is kept. After `cpr install`, `cpr cron output TEAM` says how to get it.';

export interface UninstallOptions extends Pick<ConfigFlags, 'config'> {
  /** How long a repair that is under way has to end. */
  timeoutMs?: number;
  say?: (line: string) => void;
}

export interface Uninstalled {
  /** The daemon's unit file. */
  unit: string;
  removed: boolean;
  /** Whether the unit that `cpr install` replaced is back, and whether it runs. */
  restored: boolean;
  running: boolean;
  /** Where the user's drop-ins for the daemon's unit went. */
  drop_ins: string | null;
  /** Every unit that was removed, and where its drop-ins went. */
  units: { name: string; drop_ins: string | null }[];
  /** The services that ran without a unit. */
  stopped: Leftover[];
  /** What was seen to run afterwards. */
  still_running: Leftover[];
  /** The config's folder, the state and the cache, as far as they exist. */
  data: string[];
  /** The variables and flags that name this data, once no unit does. */
  named_by: { env: Record<string, string>; config: string | null };
  /** Whether `cpr adopt` has moved things here that it has not put back. */
  adopted: boolean;
  warnings: string[];
}

/** Removes the units, ends all else of ours, and puts back the unit that the daemon's replaced. The data and the gateway stay. */
export async function uninstall(options: UninstallOptions = {}): Promise<Uninstalled> {
  const footprint = await findFootprint(options);
  const daemon = { folder: footprint.unitFolder, name: DAEMON_UNIT };
  if (footprint.hasManager && (await isForeign(daemon)) && (await installedUnits(daemon.folder)).length === 0)
    throw new MeshError(
      'failed',
      `${join(daemon.folder, daemon.name)} was not written by \`cpr install\`, and is left as it is.`,
      { nextStep: `To turn it off, run \`systemctl --user disable --now ${DAEMON_UNIT}\`.` },
    );
  const cut = await workToBeCut(footprint.paths);
  const outcome = await clearAway(footprint, options);
  return { ...outcome, warnings: [...cut, ...outcome.warnings] };
}

async function workToBeCut(paths: Paths): Promise<string[]> {
  const warnings: string[] = [];
  for (const { program, pid } of await processesOf(paths)) {
    const work = await workInHand(paths, program, pid);
    if (work) warnings.push(`The ${program} was stopped with ${work} in progress.`);
    if (work && program === 'worker') warnings.push(KEPT_WORK);
  }
  return warnings;
}

export function clearAway(footprint: Footprint, options: UninstallOptions): Promise<Uninstalled> {
  const work = (): Promise<Uninstalled> => clear(footprint, options);
  return footprint.hasManager ? withUnitFolderLock(footprint.unitFolder, work) : work();
}

export const isAdopted = ({ stateDir }: Paths): boolean => existsSync(adoptionFile(stateDir));

/** In the order in which they are stopped. */
export async function installedUnits(folder: string): Promise<UnitPlace[]> {
  const own = await unknownUnitsIn(folder);
  for (const { name } of UNITS.toReversed()) if (await isOwnUnit({ folder, name })) own.push({ folder, name });
  return own;
}

async function isForeign(daemon: UnitPlace): Promise<boolean> {
  return !(await isOwnUnit(daemon)) && (await isPresent(join(daemon.folder, daemon.name)));
}

async function clear(footprint: Footprint, options: UninstallOptions): Promise<Uninstalled> {
  const { unitFolder: folder, hasManager, paths } = footprint;
  const { timeoutMs = REPAIR_WAIT_MS, say } = options;
  const daemon = { folder, name: DAEMON_UNIT };
  const own = await installedUnits(folder);
  const restored = hasManager && !(await isForeign(daemon)) && (await isPresent(backupFolder(daemon)));
  if (hasManager) await control('daemon-reload');
  for (const place of own) await requireSafeToStop(await statusOf(place));
  if (await isRepairing(paths)) {
    say?.(`Waiting up to ${formatDuration(timeoutMs)} for a repair of the gateway to end.`);
    await pollUntil(async () => !(await isRepairing(paths)), timeoutMs, 200);
  }
  return interruptibly(async () => {
    const units: Uninstalled['units'] = [];
    for (const place of own) units.push(await remove(place));
    const { stopped, isSwept } = await endLeftovers(paths, timeoutMs);
    const stillRunning = await findLeftovers(
      paths,
      own.map(({ name }) => name),
    );
    const isCutShort = stillRunning.length === 0 && (await hasOpenRepair(paths));
    if (restored) await restoreUnit(daemon, backupFolder(daemon));
    return {
      unit: join(folder, DAEMON_UNIT),
      removed: units.length > 0,
      restored,
      running: restored && isUp(await statusOf(daemon)),
      drop_ins: units.find(({ name }) => name === DAEMON_UNIT)?.drop_ins ?? null,
      units,
      stopped,
      still_running: stillRunning,
      data: [dirname(paths.configFile), paths.stateDir, paths.cacheDir].filter((path) => existsSync(path)),
      named_by: footprint.namedBy,
      adopted: isAdopted(paths),
      warnings: [
        ...(isSwept ? [] : ['Some processes of a run could not be ended. They have CPR_MARK in their environment.']),
        ...(isCutShort ? ['A repair of the gateway was not finished. Check that the gateway runs.'] : []),
      ],
    };
  });
}

async function hasOpenRepair({ stateDir }: Paths): Promise<boolean> {
  const agents = await readdir(agentStateFolder(stateDir, '')).catch(() => []);
  return agents.some((name) => existsSync(join(agentStateFolder(stateDir, name), 'repair.json')));
}

/** systemd gives a daemon only 15 s to stop, and one that is killed in a repair leaves the gateway down. */
async function isRepairing(paths: Paths): Promise<boolean> {
  return (await hasOpenRepair(paths)) && (await processesOf(paths)).some(({ program }) => program === 'agent-cpr');
}

async function remove(place: UnitPlace): Promise<Uninstalled['units'][number]> {
  const dropIns = join(place.folder, `${place.name}.d`);
  await stopUnit(place);
  const aside = (await isPresent(dropIns)) ? await setAside(dropIns) : null;
  await restoreUnit(place, undefined);
  await dropIfEmpty(previousFolder(place));
  return { name: place.name, drop_ins: aside };
}
