import { chmodSync, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { checkWritable, listSessions, planRemoval, removeSession, restoreSession } from '@agent-cpr/hermes';
import { describe, expect, test } from 'vitest';
import { hermesHome, SAMPLE_CHATS, SAMPLE_SESSIONS } from '../../support/hermes.ts';
import { scratch, write } from '../../support/scratch.ts';
import { column, exec, idleHome, refusal, sessionSql, snapshot, VERSIONS } from './stores.ts';

const id = SAMPLE_SESSIONS.chat;

test.each(VERSIONS)('on %s the chat starts afresh after a removal, and goes on after a restore', async (version) => {
  const hermes = await hermesHome({ version });
  const backupFile = join(scratch(), 'backup.db');
  const oneTurn = async (chatId: string) => {
    const gateway = await hermes.start();
    const turn = await hermes.chat(chatId);
    gateway.child.kill('SIGKILL');
    await gateway.ended;
    return turn;
  };
  await removeSession(hermes.home, id, { backupFile });
  await restoreSession(hermes.home, id, backupFile);
  expect(await oneTurn(SAMPLE_CHATS.chat)).toEqual({ session_id: id, history: 4 });
  await removeSession(hermes.home, id, { backupFile: `${backupFile}.2` });
  expect(await oneTurn(SAMPLE_CHATS.chat)).toEqual({ session_id: expect.not.stringMatching(id), history: 0 });
});

test('only the exact id counts', async () => {
  const { home, backupFile } = await idleHome();
  for (const near of [id.slice(0, -1), id.toUpperCase(), id.replace('a', '_'), 'sessions'])
    await expect(removeSession(home, near, { backupFile })).rejects.toMatchObject(refusal('not_found', /no session/));
  for (const bad of ['../config', "x' OR 1=1", ''])
    await expect(planRemoval(home, bad)).rejects.toMatchObject(refusal('bad_request', /not a session id/));
  expect(existsSync(backupFile)).toBe(false);
});

test('files of sessions with a similar id stay', async () => {
  const { home, folder } = await idleHome();
  exec(home, ['job', 'job_2', 'sessions', 'session_job'].map((name) => sessionSql(name, 1)).join(''));
  const dump = (name: string) => `request_dump_${name}_20260101_010101_123456.json`;
  const own = ['job.json', 'job.jsonl', 'request_dump_job_1.json', dump('job'), 'session_job.json'];
  const others = ['job_2.jsonl', dump('job_2'), dump('job_20260101_010101'), 'request_dump_job_2_1.json'];
  for (const name of [...own, ...others]) write(join(folder, name), '{}');
  expect((await planRemoval(home, 'job')).files).toEqual(own);
  expect((await planRemoval(home, 'session_job')).files).toEqual([]);
  expect((await planRemoval(home, 'sessions')).files).toEqual([]);
});

test.each(['no row', 'no state.db'])('a route and a transcript with %s are removable', async (lack) => {
  const { home, folder, backupFile } = await idleHome('0.11');
  if (lack === 'no row') exec(home, 'DELETE FROM messages; DELETE FROM sessions');
  else rmSync(join(home, 'state.db'));
  expect(await removeSession(home, id, { backupFile })).toMatchObject({ messages: 0, files: [`${id}.jsonl`] });
  expect(readFileSync(join(folder, 'sessions.json'), 'utf8')).not.toContain(id);
  expect(await restoreSession(home, id, backupFile)).toEqual({ messages: 0, warnings: [] });
  expect(await planRemoval(home, id)).toMatchObject({ files: [`${id}.jsonl`], routes: [expect.any(String)] });
  expect(existsSync(join(home, 'state.db'))).toBe(lack === 'no row');
});

describe('run again with the same backup', () => {
  const steps = ['state.db', 'sessions/sessions.json', `sessions/${id}.jsonl`];

  test.each([0, 1, 2, 3])('it finishes a removal that was cut after step %i', async (stepsDone) => {
    const { home, backupFile } = await idleHome('0.11');
    const before = snapshot(home);
    const originals = steps.map((name) => readFileSync(join(home, name)));
    const plan = await removeSession(home, id, { backupFile });
    const [after, backup] = [snapshot(home), readFileSync(backupFile)];
    for (let step = stepsDone; step < steps.length; step++) write(join(home, steps[step]), originals[step]);
    write(`${backupFile}.partial`, 'half');

    expect(await removeSession(home, id, { backupFile })).toEqual(plan);
    expect(snapshot(home)).toEqual(after);
    expect(readFileSync(backupFile).equals(backup)).toBe(true);
    await restoreSession(home, id, backupFile);
    expect(snapshot(home)).toEqual(before);
  });

  test('it also saves what was said in between', async () => {
    const { home, backupFile } = await idleHome();
    await removeSession(home, id, { backupFile });
    exec(home, sessionSql(id, 5, 2));
    expect(await removeSession(home, id, { backupFile })).toMatchObject({ messages: 6 });
    await restoreSession(home, id, backupFile);
    expect(column(home, `SELECT title FROM sessions WHERE id = '${id}'`)).toEqual(['Disk space']);
  });
});

describe('a store that cannot be used gets a clear error and no write', () => {
  const unknown = 'ALTER TABLE messages RENAME COLUMN session_id TO thread';
  test.each([
    ['garbage', (file: string) => write(file, 'garbage'.repeat(999)), /is corrupt/],
    ['half a file', (file: string) => write(file, readFileSync(file).subarray(0, 9000)), /is corrupt/],
    ['an empty file', (file: string) => write(file, ''), /unknown schema/],
    ['another schema', (file: string) => exec(join(file, '..'), unknown), /unknown schema.*messages.session_id/],
  ])('%s', async (_, damage, message) => {
    const { home, backupFile } = await idleHome();
    const file = join(home, 'state.db');
    damage(file);
    const bytes = readFileSync(file);
    await expect(listSessions(home, 20)).rejects.toMatchObject(refusal('failed', message));
    await expect(planRemoval(home, 'nope')).rejects.toMatchObject(refusal('failed', message));
    await expect(removeSession(home, id, { backupFile })).rejects.toMatchObject(refusal('failed', message));
    expect(readFileSync(file).equals(bytes)).toBe(true);
  });

  test('corrupt routing', async () => {
    const { home, folder } = await idleHome();
    write(join(folder, 'sessions.json'), '{"half');
    await expect(planRemoval(home, id)).rejects.toMatchObject(refusal('failed', /sessions.json is corrupt/));
    expect(await listSessions(home, 20)).toHaveLength(4);
  });

  test('no place for the backup', async () => {
    const { home } = await idleHome();
    const before = snapshot(home);
    const backupFile = join(home, 'config.yaml', 'backup.db');
    await expect(removeSession(home, id, { backupFile })).rejects.toMatchObject(refusal('failed', /config.yaml/));
    expect(snapshot(home)).toEqual(before);
  });

  test('a writer that holds the lock', async () => {
    const hermes = await hermesHome();
    hermes.openDb().exec('BEGIN IMMEDIATE');
    await expect(checkWritable(hermes.home)).rejects.toMatchObject(refusal('busy', /locked/));
    expect(await listSessions(hermes.home, 20)).toHaveLength(4);
  });

  test.skipIf(process.getuid!() === 0)('a read-only database', async () => {
    const { home } = await idleHome();
    chmodSync(join(home, 'state.db'), 0o400);
    await expect(checkWritable(home)).rejects.toMatchObject(refusal('failed', /read-only/));
  });
});

test('looking at a crashed home changes neither state.db nor its log', async () => {
  const hermes = await hermesHome();
  hermes.openDb().exec(sessionSql('only-in-the-wal', 1));
  const home = scratch();
  const names = ['state.db', 'state.db-wal'];
  for (const name of names) copyFileSync(join(hermes.home, name), join(home, name));
  mkdirSync(join(home, 'sessions'));
  await checkWritable(home);
  expect(await planRemoval(home, 'only-in-the-wal')).toMatchObject({ messages: 1 });
  for (const name of names)
    expect(readFileSync(join(home, name)).equals(readFileSync(join(hermes.home, name)))).toBe(true);
  expect(readdirSync(join(home, 'sessions'))).toEqual([]);
});
