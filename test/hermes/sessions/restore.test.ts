import { chownSync, lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listSessions, planRestore, removeSession, restoreSession } from '@agent-cpr/hermes';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { SAMPLE_SESSIONS } from '../../support/hermes.ts';
import { write } from '../../support/scratch.ts';
import { column, exec, expectSound, idleHome, refusal, sessionSql, snapshot } from './stores.ts';

async function afterRemoval(id: string = SAMPLE_SESSIONS.chat) {
  const idle = await idleHome('0.11');
  const before = snapshot(idle.home);
  await removeSession(idle.home, id, idle);
  return { ...idle, id, before, restore: () => restoreSession(idle.home, id, idle.backupFile) };
}

test('it copes with new columns, a taken title and a taken message id', async () => {
  const { home, id, restore } = await afterRemoval();
  exec(
    home,
    `ALTER TABLE messages ADD COLUMN active INTEGER NOT NULL DEFAULT 1;
     ALTER TABLE sessions DROP COLUMN message_count; ALTER TABLE sessions ADD COLUMN message_count;
     UPDATE sessions SET title = 'Disk space' WHERE source = 'cli';
     INSERT INTO messages (id, session_id, role, timestamp) VALUES (4, '${SAMPLE_SESSIONS.cli}', 'user', 1)`,
  );
  expect(await restore()).toEqual({ messages: 4, warnings: [expect.stringContaining('taken its title')] });
  const roles = column(home, `SELECT role FROM messages WHERE session_id = '${id}' AND active ORDER BY id`);
  expect(roles).toEqual(['user', 'assistant', 'tool', 'assistant']);
  expectSound(home);
});

test('a session whose parent is gone comes back without one', async () => {
  const { home, backupFile, restore } = await afterRemoval(SAMPLE_SESSIONS.subagent);
  await removeSession(home, SAMPLE_SESSIONS.chat, { backupFile: `${backupFile}.2` });
  expect(await restore()).toEqual({ messages: 2, warnings: [expect.stringContaining('parent session is gone')] });
  expectSound(home);
});

test('a chat that has moved on keeps its new session, and is told how to switch back', async () => {
  const { folder, id, restore } = await afterRemoval();
  const routing = '{"agent:main:telegram:dm:424242": {"session_id": "newer"}}';
  write(join(folder, 'sessions.json'), routing);
  expect((await restore()).warnings).toEqual([expect.stringContaining(`/resume ${id}`)]);
  expect(readFileSync(join(folder, 'sessions.json'), 'utf8')).toBe(routing);
});

test.each([[['state.db', 'sessions/sessions.json']], [['sessions/sessions.json']], [[]]])(
  'run again, it finishes a restore that had not reached %j',
  async (names) => {
    const { home, before, restore } = await afterRemoval();
    const unreached = names.map((name) => [join(home, name), readFileSync(join(home, name))] as const);
    await restore();
    for (const [path, bytes] of unreached) write(path, bytes);
    expect(await restore()).toEqual({ messages: 4, warnings: [] });
    expect(snapshot(home)).toEqual(before);
  },
);

test('a new session with the same id is left alone', async () => {
  const { home, id, backupFile, restore } = await afterRemoval();
  exec(home, sessionSql(id, 5));
  const before = snapshot(home);
  await expect(planRestore(home, id, backupFile)).rejects.toMatchObject(refusal('failed', /already exists/));
  await expect(restore()).rejects.toMatchObject(refusal('failed', /already exists/));
  expect(snapshot(home)).toEqual(before);
});

const edit = (sql: string) => (file: string) => new Database(file).exec(sql).close();

test.each([
  ['cut short', (file: string) => write(file, readFileSync(file).subarray(0, 10_000)), /is damaged/],
  ['empty', (file: string) => write(file, ''), /is damaged/],
  ['short of a message', edit('DELETE FROM messages WHERE id = 4'), /part of it is missing/],
  ['of another session', edit("UPDATE cpr_about SET session_id = 'x'"), /does not hold session/],
  ['of a newer format', edit('PRAGMA user_version = 2'), /newer agent-cpr/],
])('a backup that is %s is refused', async (_, damage, message) => {
  const { home, id, backupFile, restore } = await afterRemoval();
  const before = snapshot(home);
  damage(backupFile);
  await expect(planRestore(home, id, backupFile)).rejects.toMatchObject(refusal('failed', message));
  await expect(restore()).rejects.toMatchObject(refusal('failed', message));
  expect(snapshot(home)).toEqual(before);
});

test('without state.db it says to start the gateway once', async () => {
  const { home, id, backupFile } = await afterRemoval();
  rmSync(join(home, 'state.db'));
  await expect(planRestore(home, id, backupFile)).rejects.toMatchObject(refusal('failed', /no .*state.db/));
});

test.runIf(process.getuid!() === 0)("root leaves nothing of its own in another user's home", async () => {
  const { home, folder, backupFile } = await idleHome('0.11');
  const paths = () => readdirSync(home, { recursive: true }).map((name) => join(home, String(name)));
  const rootOwned = () => paths().filter((path) => lstatSync(path).uid === 0);
  for (const path of [home, ...paths()]) chownSync(path, 65_534, 65_534);
  await listSessions(home, 20);
  expect(rootOwned()).toEqual([]);
  await removeSession(home, SAMPLE_SESSIONS.chat, { backupFile });
  expect(rootOwned()).toEqual([]);
  rmSync(folder, { recursive: true });
  await restoreSession(home, SAMPLE_SESSIONS.chat, backupFile);
  expect([readdirSync(folder).length, rootOwned()]).toEqual([2, []]);
});
