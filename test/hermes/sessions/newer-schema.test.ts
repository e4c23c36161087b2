import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { planRemoval, removeSession, restoreSession } from '@agent-cpr/hermes';
import { expect, test, vi } from 'vitest';
import { SAMPLE_SESSIONS } from '../../support/hermes.ts';
import { write } from '../../support/scratch.ts';
import { column, exec, expectSound, idleHome, refusal, snapshot } from './stores.ts';

const { chat: id, subagent } = SAMPLE_SESSIONS;

async function newerHome() {
  const idle = await idleHome();
  exec(
    idle.home,
    `CREATE TABLE gateway_routing (scope, session_key, entry_json, updated_at, PRIMARY KEY (scope, session_key));
     INSERT INTO gateway_routing VALUES ('', 'chat:1', '{"session_id": "${id}"}', 1), ('', 'chat:2', 'half', 1);
     CREATE TABLE session_admissions (owner REFERENCES sessions ON DELETE RESTRICT, note);
     INSERT INTO session_admissions VALUES ('${id}', 'x');
     CREATE TABLE prompts (hash TEXT PRIMARY KEY);
     INSERT INTO prompts VALUES ('h');
     ALTER TABLE sessions ADD COLUMN prompt REFERENCES prompts;
     UPDATE sessions SET prompt = 'h' WHERE id = '${id}';
     UPDATE sessions SET model_config = '{"_delegate_from": "${id}"}' WHERE id = '${subagent}'`,
  );
  write(join(idle.folder, `${subagent}.jsonl`), '{}');
  const deleteWithCli = vi.fn(async () =>
    exec(
      idle.home,
      `DELETE FROM session_admissions; DELETE FROM messages WHERE session_id IN ('${id}', '${subagent}');
       DELETE FROM sessions WHERE id IN ('${id}', '${subagent}'); DELETE FROM prompts`,
    ),
  );
  return { ...idle, deleteWithCli };
}

test('Hermes deletes the rows, and all that it takes along comes back', async () => {
  const { home, ...options } = await newerHome();
  const before = snapshot(home);
  const plan = await planRemoval(home, id);
  expect(plan).toMatchObject({ needsHermesCli: true, routes: ['agent:main:telegram:dm:424242', 'chat:1'] });
  expect(await removeSession(home, id, options)).toEqual(plan);
  expect(column(home, 'SELECT session_key FROM gateway_routing')).toEqual(['chat:2']);
  // With the row gone, Hermes would take the id for a prefix.
  expect(await removeSession(home, id, options)).toEqual(plan);
  expect(options.deleteWithCli).toHaveBeenCalledOnce();
  expect(await restoreSession(home, id, options.backupFile)).toEqual({ messages: 4, warnings: [] });
  expect(snapshot(home)).toEqual(before);
  expectSound(home);
});

test('without Hermes, or when Hermes deletes nothing, nothing changes', async () => {
  const { home, backupFile } = await newerHome();
  const before = snapshot(home);
  await expect(removeSession(home, id, { backupFile })).rejects.toMatchObject(refusal('failed', /newer schema/));
  expect(existsSync(backupFile)).toBe(false);
  const idleCli = { backupFile, deleteWithCli: async () => {} };
  await expect(removeSession(home, id, idleCli)).rejects.toMatchObject(refusal('failed', /did not delete/));
  expect(snapshot(home)).toEqual(before);
});

test("Hermes is not asked when it would take another session's file", async () => {
  const { home, folder } = await newerHome();
  write(join(folder, `request_dump_${id}_2_20260101_010101_123456.json`), '{}');
  await expect(planRemoval(home, id)).rejects.toMatchObject(refusal('failed', /could take request_dump/));
});

test('any unknown table that refers to sessions needs Hermes', async () => {
  const { home } = await idleHome();
  exec(home, 'CREATE TABLE unrelated (session_id)');
  expect((await planRemoval(home, id)).needsHermesCli).toBe(false);
  exec(home, 'CREATE TABLE topics (session_id REFERENCES Sessions (id))');
  expect((await planRemoval(home, id)).needsHermesCli).toBe(true);
});
