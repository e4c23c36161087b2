import { existsSync, lchownSync, readdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';

const DUMP_PREFIX = 'request_dump_';

/** The session in the name of a failed model request, which ends in a date, a time and microseconds. */
export function sessionOfDump(name: string): string | undefined {
  return /^request_dump_(.+)_\d{8}_\d{6}_\d{6}\.json$/.exec(name)?.[1];
}

/** Whether Hermes' own delete would take the file. Its patterns also catch files that are not the session's. */
export function matchesHermesPatterns(name: string, id: string): boolean {
  if ([`${id}.jsonl`, `${id}.json`, `session_${id}.json`].includes(name)) return true;
  return name.startsWith(`${DUMP_PREFIX}${id}_`) && name.endsWith('.json');
}

export function belongsTo(name: string, id: string, isSession: (id: string) => boolean): boolean {
  if (!matchesHermesPatterns(name, id)) return false;
  // These names are the routing file, or a snapshot or dump of another session.
  if (name === `${id}.json`) return !/^(sessions$|session_|request_dump_)/.test(id);
  if (!name.startsWith(DUMP_PREFIX) || name.endsWith('.jsonl')) return true;
  const owner = sessionOfDump(name);
  if (owner !== undefined) return owner === id;
  // With an ending of another shape, it goes to the longest id that fits.
  const ending = name.slice(`${DUMP_PREFIX}${id}_`.length, -'.json'.length).split('_');
  return ending.every((_, count) => count === 0 || !isSession([id, ...ending.slice(0, count)].join('_')));
}

export function fileNamesIn(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() || entry.isSymbolicLink())
    .map((entry) => entry.name);
}

/** What root makes in another user's home must stay usable by that user. */
export function giveToOwnerOfFolder(path: string): void {
  if (process.getuid?.() !== 0) return;
  const { uid, gid } = statSync(dirname(path));
  lchownSync(path, uid, gid);
}
