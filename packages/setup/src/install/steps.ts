import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { meshFiles, readMesh, type Config } from '@agent-cpr/config';
import type { UnitStatus } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { readMembership } from '../mesh/invitation.ts';
import type { DaemonUnit } from './daemon-unit.ts';
import { control, DAEMON_UNIT, isOwnUnit, isTarget, readUnit, statusOf, stopUnit, type UnitPlace } from './manager.ts';
import { requireSafeToStop } from './old-unit.ts';
import {
  backupFolder,
  isPresent,
  loginFile,
  previousFolder,
  removeCompanions,
  removeLinks,
  replaceFile,
} from './unit-files.ts';
import { UNITS, unknownUnitsIn, type UnitPlan } from './units.ts';

/** What an install does to one unit. */
export interface Step {
  place: UnitPlace;
  label: string;
  before: UnitStatus;
  action: 'written' | 'unchanged' | 'removed';
  /** Undefined for a unit that is removed. */
  plan: UnitPlan | undefined;
  /** Whether someone else wrote the unit that stands there. */
  isForeign: boolean;
  /** Where the unit from before is kept meanwhile. */
  copy: string;
}

export async function isForeignUnit(place: UnitPlace, { loadState }: UnitStatus): Promise<boolean> {
  return (loadState !== 'not-found' || (await isPresent(join(place.folder, place.name)))) && !(await isOwnUnit(place));
}

export function requireUnmasked({ name, loadState }: UnitStatus): void {
  if (loadState === 'masked')
    throw new MeshError('failed', `${name} is masked.`, { nextStep: `Run \`systemctl --user unmask ${name}\` first.` });
}

/** Changes no unit, and throws for whatever can be known to fail. */
export async function planSteps(folder: string, daemon: DaemonUnit, say: (line: string) => void): Promise<Step[]> {
  const steps: Step[] = [];
  for (const kind of UNITS) {
    const place = { folder, name: kind.name };
    const before = await statusOf(place);
    const isForeign = await isForeignUnit(place, before);
    const copy = isForeign ? backupFolder(place) : previousFolder(place);
    const common = { place, label: kind.label, before, isForeign, copy };
    if (!(await kind.isNeeded(daemon.config))) {
      if (await isOwnUnit(place)) steps.push({ ...common, action: 'removed', plan: undefined });
      continue;
    }
    requireUnmasked(before);
    if (isForeign && place.name !== DAEMON_UNIT)
      throw new MeshError('failed', `${place.name} was not written by \`cpr install\`. Nothing was changed.`, {
        nextStep: 'Give that unit another name, and run `cpr install` again.',
      });
    const plan = await kind.plan({ daemon, before, say });
    const isSame = plan.mayKeepRunning && (await readUnit(place)) === plan.text;
    steps.push({ ...common, action: isSame ? 'unchanged' : 'written', plan });
  }
  if (steps.some(({ plan }) => !plan)) await requireReadableRecords(daemon.config);
  for (const place of await unknownUnitsIn(folder)) {
    const [before, copy] = [await statusOf(place), previousFolder(place)];
    steps.push({ place, label: place.name, before, isForeign: false, copy, action: 'removed', plan: undefined });
  }
  for (const { action, before } of steps) if (action !== 'unchanged') await requireSafeToStop(before);
  // Removals come last: a server whose config is gone could not be started again by an undo.
  return [...steps.filter(({ plan }) => plan), ...steps.filter(({ plan }) => !plan)];
}

/** They say which services belong here. One that is damaged, or of a later format, must not cost the host its worker. */
async function requireReadableRecords(config: Config): Promise<void> {
  const { record, membership } = meshFiles(config);
  await readMesh(record);
  await readMembership(membership);
}

export async function carryOut({ place, action, plan, isForeign }: Step): Promise<void> {
  if (action === 'unchanged') return;
  const file = join(place.folder, place.name);
  // Stopped while its own file is still there, so that its own ExecStop and KillMode apply.
  if (!isTarget(place)) await stopUnit(place);
  if (!plan) {
    await removeLinks(place);
    await rm(loginFile(place), { force: true });
    await rm(file);
    await control('daemon-reload');
    return;
  }
  await replaceFile(file, plan.text, 0o644);
  if (isForeign) await removeCompanions(place);
  // A service starts through the target alone, so that disabling the target is enough.
  if (!isTarget(place)) await rm(join(place.folder, 'default.target.wants', place.name), { force: true });
  if (plan.login === undefined) await rm(loginFile(place), { force: true });
  else await replaceFile(loginFile(place), plan.login, 0o600);
  await control('daemon-reload');
  await control('enable', place.name);
  if (!isTarget(place)) await control('start', '--no-block', place.name);
}
