import { join } from 'node:path';
import { MeshError } from '@agent-cpr/protocol';
import { interruptibly } from '../interruption.ts';
import { control, DAEMON_UNIT, isOwnUnit, isUp, reachManager, statusOf } from './manager.ts';
import { requireSafeToStop } from './old-unit.ts';
import { backupFolder, isPresent, restoreUnit, setAside, withUnitFolderLock } from './unit-files.ts';

export interface Uninstalled {
  unit: string;
  removed: boolean;
  /** Whether the unit that `cpr install` replaced is back, and whether it runs. */
  restored: boolean;
  running: boolean;
  /** Where the user's drop-ins for the removed unit went. */
  drop_ins: string | null;
}

/** Removes the daemon's unit, and puts back the one that it replaced. Config, state and the gateway stay. */
export async function uninstall(): Promise<Uninstalled> {
  const place = { folder: (await reachManager()).unitFolder, name: DAEMON_UNIT };
  const unit = join(place.folder, place.name);
  return withUnitFolderLock(place.folder, async () => {
    const removed = await isOwnUnit(place);
    if (!removed && (await isPresent(unit)))
      throw new MeshError('failed', `${unit} was not written by \`cpr install\`, and is left as it is.`, {
        nextStep: `To turn it off, run \`systemctl --user disable --now ${place.name}\`.`,
      });
    const restored = await isPresent(backupFolder(place));
    if (!removed && !restored) return { unit, removed, restored, running: false, drop_ins: null };
    await control('daemon-reload');
    await requireSafeToStop(await statusOf(place));
    return interruptibly(async () => {
      const dropIns = (await isPresent(`${unit}.d`)) ? await setAside(`${unit}.d`) : null;
      await restoreUnit(place, restored ? backupFolder(place) : undefined);
      return { unit, removed, restored, running: isUp(await statusOf(place)), drop_ins: dropIns };
    });
  });
}
