import { cp, lstat, mkdir, readdir, rename, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { makePrivateFolder, RecordFile, syncToDisk, writeAtomically } from '@agent-cpr/files';
import { tryLock } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';
import { control, isTarget, stopUnit, type UnitPlace } from './manager.ts';

const stateFile = (copy: string): RecordFile<{ was_running: boolean }> =>
  new RecordFile(join(copy, 'state.json'), z.object({ was_running: z.boolean() }));

export const backupFolder = ({ folder, name }: UnitPlace): string => join(folder, `${name}.backup`);
export const previousFolder = ({ folder, name }: UnitPlace): string => join(folder, `${name}.previous`);
export const loginFile = ({ folder, name }: UnitPlace): string => join(folder, `${name}.env`);

export async function isPresent(path: string): Promise<boolean> {
  return (await lstat(path).catch(() => undefined)) !== undefined;
}

export async function withUnitFolderLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  await mkdir(folder, { recursive: true });
  const lock = await tryLock(folder);
  if (!lock)
    throw new MeshError('busy', 'Another `cpr install` or `cpr uninstall` is under way.', { nextStep: 'Wait for it.' });
  return work().finally(() => lock.release());
}

/**
 * What belongs to a unit beside its file: drop-ins, the login, and the links that enable it. Links are handled
 * here because `systemctl disable` would also delete a unit file that is itself a link.
 */
async function companionsIn({ folder, name }: UnitPlace): Promise<string[]> {
  const links = (await readdir(folder)).filter((entry) => /\.(wants|requires|upholds)$/.test(entry));
  const found: string[] = [];
  for (const entry of [`${name}.d`, `${name}.env`, ...links.map((entry) => join(entry, name))])
    if (await isPresent(join(folder, entry))) found.push(entry);
  return found;
}

async function copyEntry(from: string, to: string): Promise<void> {
  await cp(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  if ((await lstat(to)).isFile()) await syncToDisk(to);
}

/** Moves something out of the way under a dated name, and returns that. */
export async function setAside(path: string): Promise<string> {
  const aside = `${path}.${new Date().toISOString().replaceAll(':', '')}`;
  await rename(path, aside);
  return aside;
}

/** An install that was killed leaves its copies behind. That of a unit which did not exist holds nothing to keep. */
export async function dropIfEmpty(copy: string): Promise<void> {
  const entries = await readdir(copy).catch(() => undefined);
  if (entries?.every((entry) => entry === 'state.json')) await rm(copy, { recursive: true });
}

/** Copies a unit as it stands into a private folder, which appears whole or not at all. */
export async function saveUnit(place: UnitPlace, copy: string, wasRunning: boolean): Promise<void> {
  const partial = `${copy}.partial`;
  await rm(partial, { recursive: true, force: true });
  await makePrivateFolder(partial);
  for (const entry of [place.name, ...(await companionsIn(place))])
    if (await isPresent(join(place.folder, entry))) await copyEntry(join(place.folder, entry), join(partial, entry));
  const state = stateFile(partial);
  if (!(await state.write({ was_running: wasRunning }))) throw new MeshError('failed', state.problem ?? '');
  await dropIfEmpty(copy);
  if (await isPresent(copy)) await setAside(copy);
  await rename(partial, copy);
  await syncToDisk(place.folder);
}

export async function removeCompanions(place: UnitPlace): Promise<void> {
  await removeLinks(place);
  for (const entry of await companionsIn(place)) await rm(join(place.folder, entry), { recursive: true });
}

export async function removeLinks(place: UnitPlace): Promise<void> {
  for (const link of (await companionsIn(place)).filter((entry) => entry.includes('/'))) {
    await rm(join(place.folder, link));
    // It fails, as it should, while the folder holds other links.
    await rmdir(join(place.folder, dirname(link))).catch(() => undefined);
  }
}

/** Replaces the entry itself: where it is a link, the file behind it stays as it is. */
export async function replaceFile(path: string, text: string, mode: number): Promise<void> {
  await rm(`${path}.new`, { force: true });
  await writeAtomically(`${path}.new`, text, mode);
  await rename(`${path}.new`, path);
}

/**
 * Stops and removes the unit, and puts the saved one in its place if there is one. Returns whether that was started.
 * The unit's file changes last and the copy goes after it, so an interrupted run can be repeated.
 */
export async function restoreUnit(place: UnitPlace, copy: string | undefined): Promise<boolean> {
  const file = join(place.folder, place.name);
  if (!isTarget(place)) await stopUnit(place);
  await removeCompanions(place);
  if (copy)
    for (const entry of await companionsIn({ ...place, folder: copy })) {
      await mkdir(dirname(join(place.folder, entry)), { recursive: true });
      await copyEntry(join(copy, entry), join(place.folder, entry));
    }
  if (copy && (await isPresent(join(copy, place.name)))) {
    await rm(`${file}.new`, { force: true });
    await copyEntry(join(copy, place.name), `${file}.new`);
    await rename(`${file}.new`, file);
  } else await rm(file, { force: true });
  await syncToDisk(place.folder);
  await control('daemon-reload');
  if (!copy) return false;
  const wasRunning = (await stateFile(copy).read())?.was_running ?? false;
  await rm(copy, { recursive: true });
  if (wasRunning) await control('start', place.name);
  return wasRunning;
}
