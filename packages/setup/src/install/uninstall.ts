import { join } from 'node:path';
import { MeshError } from '@agent-cpr/protocol';
import { interruptibly } from '../interruption.ts';
import { control, DAEMON_UNIT, isOwnUnit, isUp, reachManager, statusOf, stopUnit, type UnitPlace } from './manager.ts';
import { requireSafeToStop } from './old-unit.ts';
import { backupFolder, isPresent, restoreUnit, setAside, withUnitFolderLock } from './unit-files.ts';
import { UNITS } from './units.ts';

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
}

/** Removes the units, and puts back the one that the daemon's replaced. Config, keys, state and the gateway stay. */
export async function uninstall(): Promise<Uninstalled> {
  const folder = (await reachManager()).unitFolder;
  const daemon = { folder, name: DAEMON_UNIT };
  const unit = join(folder, DAEMON_UNIT);
  return withUnitFolderLock(folder, async () => {
    const own: UnitPlace[] = [];
    for (const { name } of UNITS.toReversed()) if (await isOwnUnit({ folder, name })) own.push({ folder, name });
    const isForeign = !(await isOwnUnit(daemon)) && (await isPresent(unit));
    if (isForeign && own.length === 0)
      throw new MeshError('failed', `${unit} was not written by \`cpr install\`, and is left as it is.`, {
        nextStep: `To turn it off, run \`systemctl --user disable --now ${DAEMON_UNIT}\`.`,
      });
    const restored = !isForeign && (await isPresent(backupFolder(daemon)));
    await control('daemon-reload');
    for (const place of own) await requireSafeToStop(await statusOf(place));
    return interruptibly(async () => {
      const units: Uninstalled['units'] = [];
      for (const place of own) units.push(await remove(place));
      if (restored) await restoreUnit(daemon, backupFolder(daemon));
      return {
        unit,
        removed: units.length > 0,
        restored,
        running: restored && isUp(await statusOf(daemon)),
        drop_ins: units.find(({ name }) => name === DAEMON_UNIT)?.drop_ins ?? null,
        units,
      };
    });
  });
}

async function remove(place: UnitPlace): Promise<Uninstalled['units'][number]> {
  const dropIns = join(place.folder, `${place.name}.d`);
  await stopUnit(place);
  const aside = (await isPresent(dropIns)) ? await setAside(dropIns) : null;
  await restoreUnit(place, undefined);
  return { name: place.name, drop_ins: aside };
}
