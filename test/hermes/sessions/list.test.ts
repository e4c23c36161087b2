import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { listSessions } from '@agent-cpr/hermes';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findDamage } from '../../../packages/hermes/src/sessions/damage.ts';
import { possibleIds } from '../../../packages/hermes/src/sessions/recent-errors.ts';
import { localTime } from '../../../services/practice/src/clock.ts';
import { SAMPLE_SESSIONS } from '../../support/hermes.ts';
import { scratch, write } from '../../support/scratch.ts';
import { column, exec, idleHome, sessionSql, VERSIONS } from './stores.ts';

const { cli, chat, subagent, corrupt } = SAMPLE_SESSIONS;
const nowS = () => Math.floor(Date.now() / 1000);
const idsOf = async (home: string, limit = 20) => (await listSessions(home, limit)).map(({ id }) => id);
const problemsOf = async (home: string, id: string) =>
  (await listSessions(home, 20)).find((session) => session.id === id)?.problems;
const logLine = (text: string, atMs = Date.now()) => `${localTime(atMs).replace('T', ' ').replace('.', ',')} ${text}\n`;

test('a home with no state.db has no sessions, and gets none', async () => {
  const home = scratch();
  expect(await listSessions(home, 20)).toEqual([]);
  expect(readdirSync(home)).toEqual([]);
});

test.each(VERSIONS)('on %s it lists by activity and flags only the corrupt one', async (version) => {
  const { home } = await idleHome(version);
  expect(await listSessions(home, 20)).toMatchObject([
    { id: corrupt, messages: 3, problems: ['corrupt'], evidence: [expect.stringContaining('tool_calls')] },
    { id: subagent, problems: [] },
    { id: chat, source: 'telegram', messages: 4, last_active: expect.stringMatching(/Z$/), problems: [] },
    { id: cli, problems: [] },
  ]);
});

test('an old session that is still active is recent, and old suspects are not crowded out', async () => {
  const { home } = await idleHome();
  const newer = Array.from({ length: 30 }, (_, index) => sessionSql(`new-${index}`, nowS() - 100 + index, 80));
  exec(home, `BEGIN; ${sessionSql('old', 1)} ${newer.join('')} COMMIT`);
  exec(home, `INSERT INTO messages (session_id, role, timestamp) VALUES ('old', 'user', ${nowS()})`);
  write(join(home, 'logs/errors.log'), logLine(`ERROR [${cli}] agent: failed`));
  expect(await idsOf(home, 5)).toEqual(['old', 'new-29', 'new-28', corrupt, cli]);
  expect(await idsOf(home, 1)).toEqual(['old']);
});

test.each([
  ['a result without its call', "UPDATE messages SET tool_call_id = 'other' WHERE role = 'tool'", 'corrupt'],
  ['calls that are not a list', "UPDATE messages SET tool_calls = '{}' WHERE id = 4", 'corrupt'],
  ['text that is not UTF-8', "UPDATE messages SET content = CAST(x'ff' AS TEXT) WHERE id = 3", 'corrupt'],
  ['one huge message', "UPDATE messages SET content = printf('%3000000s', '') WHERE id = 5", 'oversized'],
])('%s is flagged', async (_, sql, problem) => {
  const { home } = await idleHome('0.11');
  exec(home, sql);
  expect(await problemsOf(home, chat)).toEqual([problem]);
});

test('a session on a damaged page is flagged, and the others are still listed', async () => {
  const { home } = await idleHome('0.11');
  exec(home, "UPDATE messages SET content = printf('%20000s', '') WHERE id = 3");
  const [page] = column(home, "SELECT pageno FROM dbstat WHERE name = 'messages' AND pagetype = 'overflow'");
  const file = join(home, 'state.db');
  write(file, readFileSync(file).fill(0xff, (Number(page) - 1) * 4096, Number(page) * 4096));
  expect([await problemsOf(home, chat), await problemsOf(home, cli)]).toEqual([['corrupt'], []]);
});

test('many messages make a session oversized, unless they were compacted away', async () => {
  const { home } = await idleHome();
  exec(home, sessionSql('long', nowS(), 2500));
  expect((await listSessions(home, 1))[0]).toMatchObject({ messages: 2500, problems: ['oversized'] });
  exec(home, 'UPDATE messages SET active = 0 WHERE id < 1000');
  expect(await problemsOf(home, 'long')).toEqual([]);
});

test('a broken transcript is flagged, and a long one is not', async () => {
  const { home, folder } = await idleHome('0.11');
  const lines = '{"role": "user"}\r\n'.repeat(9999);
  write(join(folder, `${chat}.jsonl`), lines);
  expect(await problemsOf(home, chat)).toEqual([]);
  write(join(folder, `${chat}.jsonl`), `${lines}{"role": "us\n`);
  expect(await problemsOf(home, chat)).toEqual(['corrupt']);
});

test('only the exact id in a recent error counts', async () => {
  const { home } = await idleHome();
  exec(home, sessionSql('failed', nowS()));
  const log = [
    logLine(`ERROR agent: ${cli}`, Date.now() - 25 * 3_600_000),
    logLine(`ERROR agent: ${cli}0 failed`),
    `Traceback (most recent call last):\nValueError: bad file sessions/${chat}.jsonl.\n`,
    logLine(`WARNING [${subagent}] agent: an ERROR was avoided`),
  ];
  write(join(home, 'logs/errors.log'), log.join(''));
  const named = (await listSessions(home, 20)).filter(({ problems }) => problems.includes('in_recent_errors'));
  expect(named.map(({ id }) => id)).toEqual([chat]);
});

test('a request dump counts for a day', async () => {
  const { home, folder } = await idleHome();
  const dump = write(join(folder, `request_dump_${cli}_20260101_010101_123456.json`), '{}');
  expect(await problemsOf(home, cli)).toEqual(['in_recent_errors']);
  utimesSync(dump, 1, 1);
  expect(await problemsOf(home, cli)).toEqual([]);
});

test('an id is found in any usual setting', () => {
  const setting = fc.constantFrom('[#]', 'session=#,', "for '#'", '#: failed', 'in #.', 'id:#', '/x/#.jsonl');
  fc.assert(
    fc.property(fc.stringMatching(/^[a-z]{3}[_-][a-z0-9]{3,12}$/), setting, (id, around) => {
      expect(possibleIds(`agent: ${around.replace('#', id)}`)).toContain(id);
    }),
  );
});

test('a healthy conversation is never damaged, wherever it is cut', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(5)), fc.nat(30), (callCounts, cut) => {
      const rows = callCounts
        .flatMap((count, turn) => {
          const calls = Array.from({ length: count }, (_, index) => ({ id: `${turn}.${index}` }));
          const results = calls.map(({ id }) => ({ role: 'tool', tool_call_id: id }));
          return [{ role: 'user' }, { role: 'assistant', tool_calls: JSON.stringify(calls) }, ...results];
        })
        .map((row, id) => ({ id, content: null, tool_calls: null, tool_call_id: null, ...row }));
      expect(findDamage(rows.slice(cut), cut === 0)).toBeUndefined();
    }),
  );
});
