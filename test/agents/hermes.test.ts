import { existsSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { needProgram } from '../support/programs.ts';
import { write } from '../support/scratch.ts';
import { standIn } from './support.ts';

const NAME_SESSION = 'echo "session_id: last" >&2';

/** A run that was compressed once and had a subagent, beside someone else's session. */
function store(home: string, messages: [role: string, content: string][], cost: number | null = 0.25) {
  const db = new Database(join(home, 'state.db'));
  db.exec(`CREATE TABLE sessions (id, parent_session_id, input_tokens, output_tokens, estimated_cost_usd);
    CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls)`);
  for (const [id, parent] of Object.entries({ first: null, last: 'first', subagent: 'first', other: null }))
    db.prepare('INSERT INTO sessions VALUES (?, ?, 10, 1, ?)').run(id, parent, cost);
  for (const message of messages) db.prepare(`INSERT INTO messages VALUES (NULL, 'last', ?, ?, NULL)`).run(message);
  db.close();
}

test.for([
  [0.25, 0.75],
  [0, null],
])("the answer comes from state.db, with the usage of all the run's sessions (%d each)", async ([cost, costUsd]) => {
  const cli = standIn('hermes', [], `echo Noise. Clean.; ${NAME_SESSION}`);
  store(
    cli.hermes.home,
    [
      ['tool', 'not JSON'],
      ['assistant', 'Clean.'],
    ],
    cost,
  );
  const tokens = { input: 30, output: 3 };
  expect(await cli.ask()).toEqual({ outcome: 'ok', answer: 'Clean.', exitCode: 0, costUsd, tokens });
  expect(cli.read('args')).toBe('-p\ndefault\nchat\n--quiet\n--source=tool\n--query=Say it.\n');
});

test.for([
  ['an error in place of the answer', 'rate_limit', 'echo API call failed: HTTP 429', [['user', 'Say it.']]],
  ['a refused key', 'auth', 'echo "Error: Error code: 401" >&2; exit 1', []],
  [
    'a denied command',
    'setup',
    'echo Done.',
    [
      ['tool', '{"error": "BLOCKED: No."}'],
      ['assistant', 'Done.'],
    ],
  ],
] as [string, string, string, [string, string][]][])(
  '%s is a failure of the kind %s',
  async ([, failure, script, rows]) => {
    const cli = standIn('hermes', [], `${NAME_SESSION}; ${script}`);
    store(cli.hermes.home, rows);
    expect(await cli.ask()).toMatchObject({ outcome: 'failed', failure, answer: '' });
  },
);

test('without state.db stdout is the answer, but only when a session was named', async () => {
  expect(await standIn('hermes', [], `echo Hi; ${NAME_SESSION}`).ask()).toMatchObject({
    answer: 'Hi\n',
    costUsd: null,
  });
  expect(await standIn('hermes', [], 'echo Broken').ask()).toMatchObject({ outcome: 'failed', answer: '' });
});

test("the policy turns cronjob off, keeps the owner's and the administrator's settings, and is removed", async () => {
  const cli = standIn(
    'hermes',
    [],
    'cp -L "$HERMES_MANAGED_DIR"/config.yaml "$HERMES_MANAGED_DIR"/.env .; printf %s "$HERMES_MANAGED_DIR" > where',
  );
  write(join(cli.hermes.home, 'config.yaml'), '\uFEFFagent:\r\n  disabled_toolsets: [browser]\r\n');
  write(join(cli.home, 'admin/config.yaml'), 'agent: {max_turns: 5, disabled_toolsets: [web]}\nmodel: m');
  write(join(cli.home, 'admin/.env'), 'A=1');
  await cli.ask({ env: { ...cli.request().env, HERMES_MANAGED_DIR: join(cli.home, 'admin') } });
  expect(parse(cli.read('config.yaml'))).toMatchObject({
    model: 'm',
    agent: { max_turns: 5, disabled_toolsets: ['cronjob', 'messaging', 'clarify', 'web', 'browser'] },
  });
  expect(cli.read('.env')).toBe('A=1');
  expect(existsSync(cli.read('where'))).toBe(false);
});

test('a Hermes that would ignore the policy is refused', async (context) => {
  const cli = standIn('hermes');
  write(join(cli.home, 'bin/hermes'), `#!${needProgram(context, 'python3')}\nprint("ran")`);
  write(join(cli.home, 'lib/hermes_cli/__init__.py'), '');
  const env = { ...cli.request().env, PYTHONPATH: join(cli.home, 'lib') };
  expect((await cli.ask({ env })).reason).toContain('too old');
  write(join(cli.home, 'lib/hermes_cli/managed_scope.py'), '');
  expect((await cli.ask({ env })).reason).toContain('ran');
});
