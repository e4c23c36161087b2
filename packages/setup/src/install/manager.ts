import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { readText } from '@agent-cpr/files';
import { showUnit, systemctl, type UnitStatus } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { splitWords } from './unit-syntax.ts';

/** Longer than systemd's own 90 s, after which it kills a unit that will not stop. */
const JOB_TIMEOUT_MS = 200_000;
const UNIT_BYTES_MAX = 1024 * 1024;
const OWN_HEADING = '# Written by `cpr install`';
const OWN_NAME = /^agent-cpr[\w.-]*\.(service|target|timer|socket|path)$/;

export const DAEMON_UNIT = 'agent-cpr.service';
export const jobUnitName = (kind: 'orchestrator' | 'worker' | 'bridge' | 'web'): string => `agent-cpr-${kind}.service`;
export const TARGET_UNIT = 'agent-cpr.target';

/** A unit of the user's manager, and the folder in which its files belong. */
export interface UnitPlace {
  name: string;
  folder: string;
}

export interface Manager {
  unitFolder: string;
  /** What every unit starts with. Its HOME is right even where sudo kept the caller's. */
  env: Record<string, string>;
}

/** Stopping a target stops every service under it. */
export function isTarget({ name }: UnitPlace): boolean {
  return name.endsWith('.target');
}

export function isLingering(): boolean {
  return existsSync(join('/var/lib/systemd/linger', userInfo().username));
}

export function lingerCommand(): string {
  return `sudo loginctl enable-linger ${userInfo().username}`;
}

export async function reachManager(): Promise<Manager> {
  const { ok, stdout, stderr } = await systemctl('user', ['show', '--property=UnitPath', '--value']);
  const controlFolder = splitWords(stdout).find((folder) => folder.endsWith('/systemd/user.control'));
  if (!ok || !controlFolder)
    throw new MeshError('failed', `Cannot reach the systemd manager of ${userInfo().username}: ${stderr.trim()}`, {
      nextStep: `Start it for good with \`${lingerCommand()}\`, and try again. Without systemd, run agent-cpr under another supervisor.`,
    });
  const variables = (await control('show-environment')).split('\n').flatMap((line) => {
    const [, name, value = ''] = /^(\w+)=(.*)$/.exec(line) ?? [];
    return name ? [[name, value.startsWith("$'") ? splitWords(value.slice(1)).join('') : value] as const] : [];
  });
  return { unitFolder: controlFolder.replace(/\.control$/, ''), env: Object.fromEntries(variables) };
}

/** Runs systemctl, and throws when it fails. */
export async function control(...args: string[]): Promise<string> {
  const { ok, stdout, stderr } = await systemctl('user', args, JOB_TIMEOUT_MS);
  if (ok) return stdout;
  throw new MeshError(
    'failed',
    `\`systemctl --user ${args.join(' ')}\` failed: ${stderr.trim() || 'no answer in time'}`,
  );
}

export async function statusOf({ name }: UnitPlace): Promise<UnitStatus> {
  const status = await showUnit({ name, scope: 'user' });
  if (status) return status;
  throw new MeshError('failed', 'The systemd manager stopped answering.', { nextStep: 'Try again.' });
}

export function isUp({ activeState }: UnitStatus): boolean {
  return ['active', 'activating', 'reloading'].includes(activeState);
}

export async function stopUnit(place: UnitPlace): Promise<void> {
  if (!['inactive', 'failed'].includes((await statusOf(place)).activeState)) await control('stop', place.name);
  // It fails for a unit that is not loaded, which has nothing to reset.
  await systemctl('user', ['reset-failed', place.name]);
}

export async function readUnit({ folder, name }: UnitPlace): Promise<string | undefined> {
  return (await readText(join(folder, name), UNIT_BYTES_MAX).catch(() => undefined))?.text;
}

export async function isOwnUnit(place: UnitPlace): Promise<boolean> {
  return (await readUnit(place))?.includes(OWN_HEADING) ?? false;
}

/**
 * Every unit that `cpr install` wrote there, be it of a version that has more kinds than this one.
 * The heading ends with the unit's name, so a copy that the user keeps under another name is not among them.
 */
export async function ownUnitsIn(folder: string): Promise<UnitPlace[]> {
  const places: UnitPlace[] = [];
  for (const name of (await readdir(folder).catch(() => [])).filter((entry) => OWN_NAME.test(entry)).sort()) {
    const heading = (await readUnit({ folder, name }))?.split('\n').find((line) => line.includes(OWN_HEADING));
    const lastWord = heading?.trim().split(' ').at(-1) ?? '';
    if (name === lastWord || name === `${lastWord}.service`) places.push({ folder, name });
  }
  return places;
}
