import { cpSync, readdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listSessions, planRemoval, planRestore, removeSession, restoreSession } from '@agent-cpr/hermes';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SAMPLE_SESSIONS } from '../../support/hermes.ts';
import { needSamples } from '../../support/programs.ts';
import { scratch, write } from '../../support/scratch.ts';
import { column, exec, expectSound, idleHome, search, snapshot, VERSIONS } from './stores.ts';

async function expectRoundTrip(home: string, id: string) {
  const backupFile = join(scratch(), 'backup.db');
  const before = snapshot(home);
  const others = `SELECT id || ' ' || quote(content) FROM messages WHERE session_id != '${id}'`;
  const otherMessages = column(home, others);
  const plan = await planRemoval(home, id);
  expect(await removeSession(home, id, { backupFile })).toEqual(plan);
  await expect(planRemoval(home, id)).rejects.toMatchObject({ code: 'not_found' });
  expect(column(home, others)).toEqual(otherMessages);
  expectSound(home);
  expect(await planRestore(home, id, backupFile)).toEqual(plan);
  expect(await restoreSession(home, id, backupFile)).toEqual({ messages: plan.messages, warnings: [] });
  expect(snapshot(home)).toEqual(before);
  expectSound(home);
}

describe.each(VERSIONS)('on %s', (version) => {
  test('a removed chat leaves the search index, and comes back into it', async () => {
    const { home, backupFile } = await idleHome(version);
    const id = SAMPLE_SESSIONS.chat;
    expect(await removeSession(home, id, { backupFile })).toEqual({
      messages: 4,
      files: version === '0.11' ? [`${id}.jsonl`] : [],
      routes: ['agent:main:telegram:dm:424242'],
      children: [SAMPLE_SESSIONS.subagent],
      needsHermesCli: false,
    });
    expect([search(home, 'disk').length, search(home, 'backups').length]).toEqual([0, 1]);
    expect(statSync(backupFile).mode & 0o777).toBe(0o600);
    expect(readdirSync(dirname(backupFile))).toEqual(['one.db']);
    await restoreSession(home, id, backupFile);
    expect(search(home, 'disk')).toHaveLength(1);
  });

  test('remove then restore gives back an identical store', async () => {
    const ids = ['a', 'a_1', 'A', 'sessions', 'session_a', 'søk', '007'];
    const hex = fc.uint8Array({ maxLength: 12 }).map((bytes) => `x'${Buffer.from(bytes).toString('hex')}'`);
    const value = fc.oneof(
      hex,
      hex.map((blob) => `CAST(${blob} AS TEXT)`),
      fc.constantFrom('NULL', '9007199254740993', '1.0', '0.1', "'1'", "''"),
    );
    const someId = fc.constantFrom(...ids);
    const store = fc.record({
      victim: someId,
      parents: fc.array(fc.tuple(someId, someId), { maxLength: 5 }),
      messages: fc.array(fc.tuple(someId, value, value), { maxLength: 20 }),
      routes: fc.array(someId, { maxLength: 4 }),
      files: fc.array(fc.tuple(someId, fc.uint8Array()), { maxLength: 4 }),
    });
    await fc.assert(
      fc.asyncProperty(store, async ({ victim, parents, messages, routes, files }) => {
        const { home, folder } = await idleHome(version);
        const statements = [
          'ALTER TABLE messages ADD COLUMN anything',
          ...ids.map(
            (id) => `INSERT INTO sessions (id, source, started_at, title) VALUES ('${id}', 'x', 1.5, '${id}')`,
          ),
          ...parents.map(([id, parent]) => `UPDATE sessions SET parent_session_id = '${parent}' WHERE id = '${id}'`),
          ...messages.map(
            ([id, a, b]) =>
              `INSERT INTO messages (session_id, role, tool_calls, anything, timestamp) VALUES ('${id}', 'user', ${a}, ${b}, 2)`,
          ),
          version === '0.17' ? `INSERT INTO compression_locks VALUES ('${victim}', 'gone', 1, 2)` : '',
        ];
        exec(home, `BEGIN; ${statements.join(';')}; COMMIT`);
        const routing = routes.map((id, index) => [`chat:${index}`, { session_id: id, unknown: [index] }]);
        write(join(folder, 'sessions.json'), JSON.stringify({ _README: 'kept', ...Object.fromEntries(routing) }));
        for (const [id, bytes] of files)
          for (const name of [`${id}.jsonl`, `session_${id}.json`, `request_dump_${id}_20260101_000000_000001.json`])
            write(join(folder, name), bytes, 0o640);
        await expectRoundTrip(home, victim);
        rmSync(home, { recursive: true });
      }),
      { numRuns: 20 },
    );
  });

  test('every sample session makes the round trip, and only the failed cron run is flagged', async (context) => {
    const home = scratch();
    cpSync(join(needSamples(context), 'hermes', version), home, { recursive: true });
    const sessions = await listSessions(home, 20);
    expect(sessions).toHaveLength(7);
    expect(sessions.filter(({ problems }) => problems.length > 0)).toMatchObject([
      { source: 'cron', messages: 1, problems: ['in_recent_errors'] },
    ]);
    for (const { id } of sessions) await expectRoundTrip(home, id);
  });
});

test('a transcript of several parts makes the round trip', async () => {
  const { home, folder } = await idleHome();
  write(join(folder, `${SAMPLE_SESSIONS.cli}.jsonl`), Buffer.alloc(2_500_000, 'abcdefg'));
  await expectRoundTrip(home, SAMPLE_SESSIONS.cli);
});
