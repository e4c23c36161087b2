import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import { ROOT } from '../../bundles.ts';

/** Has a folder for each released version. */
export const STORES: string = join(ROOT, 'test/promises/stores');

/** Where a store was made, which its files mention. */
export interface Site {
  root: string;
  natsPort: number;
  gatewayPort: number;
}

/** A command, and what that version printed for it with --json, less what changes by itself. */
export interface Reading {
  args: string[];
  json: unknown;
  /** Whether it must hold after `cpr restore` too. */
  isInBackup?: boolean;
}

/** store.json */
export interface Manifest {
  version: string;
  recordedAt: string;
  site: Site;
  /** The session that was removed, as it was. */
  session: { id: string; rows: unknown[] };
  /** The tasks that were left open. */
  tasks: { waiting: string; interrupted: string };
  readings: Reading[];
}

export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => statSync(join(folder, path), { throwIfNoEntry: false })?.isFile())
    .sort();
}

export function writePrivately(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, content, { mode: 0o600 });
}

/** Byte for byte. Databases are mostly empty pages, so they are compressed. */
export function keepFile(from: string, to: string): void {
  const bytes = readFileSync(from);
  if (bytes.includes(0)) writePrivately(`${to}.gz`, gzipSync(bytes, { level: 9 }));
  else writePrivately(to, bytes);
}

/** Lays kept files out at another site. */
export function layOut(folder: string, made: Site, now: Site): void {
  for (const path of filesUnder(folder)) {
    const bytes = readFileSync(join(folder, path));
    if (path.endsWith('.gz')) writePrivately(join(now.root, path.slice(0, -3)), gunzipSync(bytes));
    else writePrivately(join(now.root, path), moved(bytes.toString(), made, now));
  }
}

/** A text as it would have been written at another site. */
export function moved(text: string, from: Site, to: Site): string {
  const ports = new Map(
    [from.natsPort, from.gatewayPort].map((port, index) => [port, [to.natsPort, to.gatewayPort][index]]),
  );
  return text
    .replaceAll(from.root, to.root)
    .replace(/(?<=127\.0\.0\.1:|\bport"?: ?)\d+/g, (port) => String(ports.get(Number(port)) ?? port));
}

/** A session's own row in Hermes' database, and then those of its messages. */
export function sessionRows(home: string, id: string): unknown[] {
  const db = new Database(join(home, '.hermes/state.db'), { fileMustExist: true });
  const queries = ['SELECT * FROM sessions WHERE id = ?', 'SELECT * FROM messages WHERE session_id = ? ORDER BY id'];
  const rows = queries.flatMap((query) => db.prepare(query).all(id));
  db.close();
  return rows;
}

/** The team's repositories. They are the user's, and no part of a store. */
export function makeProjects(home: string): void {
  const script = `git config --global user.name Test; git config --global user.email test@example.com
    for name in alpha beta; do
      git init -q -b main projects/$name; git -C projects/$name commit -q --allow-empty -m Start
    done`;
  execFileSync('sh', ['-ec', script], { cwd: home, env: { PATH: process.env.PATH, HOME: home } });
}
