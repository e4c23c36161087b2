import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import * as hermes from '@agent-cpr/hermes';
import { createOutboundGuard } from '@agent-cpr/peers';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readStoredSession } from '../../packages/agents/src/adapters/hermes-store.ts';
import { hermesProgram } from '../../services/cpr/src/gateway/hermes.ts';
import { exec, idleHome, sessionSql, withDb } from '../hermes/sessions/stores.ts';
import {
  damaged,
  expectClear,
  hostileBytes,
  hostileNumber,
  hostileText,
  nested,
  runs,
  valueOrRefusal,
} from '../support/generated.ts';
import { scratch, write } from '../support/scratch.ts';
import { allInputs, feed, NOT_FILES, putInPlaceOf, someInputs } from './inputs.ts';

const CONFIG = {
  model: { default: 'small', base_url: '${URL}' },
  session_reset: { at_hour: 4 },
  platforms: { telegram: { enabled: true, token: '${TOKEN}' }, api_server: { enabled: true, extra: { port: 1 } } },
  mcp_servers: { files: { command: 'npx', args: ['--key', 'abc'], env: { KEY: 'x' } } },
};
const DOTENV = 'export TOKEN="123:abc\\n"\nURL=http://localhost/${TOKEN:-x} # why\nKEY=\'two\nlines\'\n';
const STATE = {
  ...{ pid: process.pid, gateway_state: 'running', exit_reason: 'none', active_agents: 0 },
  platforms: { telegram: { state: 'connected', error_message: 'none', updated_at: '2999-01-01T00:00:00Z' } },
};

async function readAllOfConfig(home: string) {
  const config = await hermes.readHermesConfig(home);
  for (const { message, nextStep } of hermes.configFaults(config, {})) expectClear(`${message} ${nextStep}`);
  for (const line of hermes.configDifferences({ ...config, tree: CONFIG, dotenv: {} }, config)) expectClear(line);
  JSON.stringify([
    hermes.visibleConfig(config.tree),
    hermes.healthEndpoints(config, {}),
    hermes.telegramBot(config, {}),
  ]);
  return config;
}

test('any config.yaml, .env, gateway.json or auth.json gives settings or short faults', async () => {
  const home = scratch();
  const texts = (valid: string) => fc.sample(fc.oneof(damaged(valid), hostileBytes), runs(40));
  const inputs = {
    'config.yaml': [...someInputs([CONFIG], 80), ...texts(stringify(CONFIG))],
    '.env': texts(DOTENV),
    'gateway.json': someInputs([CONFIG], 20),
    'auth.json': someInputs([{ providers: { nous: { access_token: 'abc' } } }], 20),
  };
  for (const [name, files] of Object.entries(inputs)) {
    await feed(files, (bytes) => (write(join(home, name), bytes), readAllOfConfig(home)));
    write(join(home, 'config.yaml'), stringify(CONFIG));
  }
  write(join(home, 'config.yaml'), `model: {${'k'.repeat(1000)}: {"${'k'.repeat(9000)}": "\${UNSET}"}}`);
  await readAllOfConfig(home);
});

test('any pid or state file gives a known phase, and short texts', async () => {
  const home = scratch();
  const config = await hermes.readHermesConfig(home);
  const program = hermesProgram({ home } as never, async () => config);
  await feed(allInputs([STATE], 50), async (bytes) => {
    for (const name of ['gateway.pid', 'gateway_state.json']) write(join(home, name), bytes);
    const report = await program.describe({ pid: process.pid, startTicks: 1 }, {});
    expect(['starting', 'running', 'draining']).toContain(report.phase);
    expect(Number.isSafeInteger(report.activeTurns)).toBe(true);
    const claims = await program.readClaims();
    expect(JSON.stringify([report, claims]).length).toBeLessThan(10_000);
    for (const { pid } of claims.pids) expect(pid).toBeLessThan(2 ** 31);
  });
});

test('any log can be read, and the error of a provider is short', async () => {
  const home = scratch();
  const line = '2026-01-01 10:00:00,123 ERROR [s-1] agent: API call failed after 3 retries. HTTP 429';
  const logs = [...fc.sample(damaged(`${line}\nTraceback\n`), runs(50)), Buffer.from(line + ' x'.repeat(9000))];
  await feed(logs, async (bytes) => {
    for (const name of ['agent.log', 'errors.log']) write(join(home, 'logs', name), bytes);
    expectClear((await hermes.lastProviderError(home, 0))?.text ?? 'none');
    expect(await hermes.withLoggedErrors(home, [line])).toContain(line);
  });
});

test('any sessions.json leaves the sessions listed, and a removal is planned or refused', async () => {
  const { home, folder } = await idleHome();
  exec(home, sessionSql('mine', 2e9));
  const routing = { chat: { session_id: 'mine', updated_at: '2026', origin: { platform: 'telegram', chat_id: '1' } } };
  await feed(someInputs([routing], 25), async (bytes) => {
    write(join(folder, 'sessions.json'), bytes);
    expect((await hermes.listSessions(home, 1))[0].id).toBe('mine');
    await valueOrRefusal(() => Promise.all([hermes.planRemoval(home, 'mine'), hermes.latestChat(home)]));
  });
  // It could not be written back, which must show before anything is deleted.
  write(join(folder, 'sessions.json'), `{"chat":{"session_id":"mine"},"other":${nested(10_000)}}`);
  await expect(hermes.planRemoval(home, 'mine')).rejects.toThrow(/sessions.json is corrupt/);
});

test('a state.db with any value in any cell is listed', async () => {
  const { home } = await idleHome();
  const cells = fc.constantFrom(
    ...['id', 'source', 'started_at', 'message_count', 'parent_session_id'].map((name) => ['sessions', name]),
    ...['session_id', 'role', 'content', 'tool_calls', 'tool_call_id', 'timestamp'].map((name) => ['messages', name]),
  );
  const values = fc.oneof(hostileText, hostileNumber, hostileBytes, fc.constantFrom(Infinity, 'x'.repeat(20_000)));
  const edits = fc.sample(fc.tuple(cells, values), runs(40));
  edits.push(
    [['sessions', 'source'], 'x'.repeat(20_000)],
    [['sessions', 'id'], Buffer.from('blob')],
    [['sessions', 'id'], 'x'.repeat(20_000)],
  );
  for (const [[table, column], value] of edits) {
    withDb(home, (db) => {
      db.exec(
        `PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF; DELETE FROM messages; DELETE FROM sessions; ${sessionSql('mine', 1)}`,
      );
      db.prepare(`UPDATE ${table} SET ${column} = ?`).run(value);
    });
    const sessions = await hermes.listSessions(home, 5);
    expect(JSON.stringify(sessions).length, `${table}.${column}`).toBeLessThan(3000);
    for (const { id } of sessions) expect(typeof id).toBe('string');
    await valueOrRefusal(() => hermes.planRemoval(home, 'mine'));
  }
});

test('a state.db with damaged bytes is listed or refused', async () => {
  const { home } = await idleHome();
  const sound = readFileSync(join(home, 'state.db'));
  const patches = fc.array(fc.tuple(fc.noBias(fc.nat(sound.length / 4096 - 1)), fc.nat(120), fc.nat(255)), {
    minLength: 4,
  });
  for (const patch of fc.sample(patches, runs(25))) {
    const bytes = Buffer.from(sound);
    for (const [page, at, byte] of patch) bytes[page * 4096 + at] = byte;
    write(join(home, 'state.db'), bytes);
    await valueOrRefusal(() => hermes.listSessions(home, 5));
  }
});

test.each(NOT_FILES)('%s in place of a file of Hermes is named', async (what) => {
  const { home, folder } = await idleHome();
  for (const name of ['agent.log', 'errors.log', 'gateway.log']) putInPlaceOf(join(home, 'logs', name), what);
  putInPlaceOf(join(folder, 'sessions.json'), what);
  expect(await hermes.listSessions(home, 2)).toHaveLength(2);
  await expect(hermes.latestChat(home)).rejects.toThrow('sessions.json');
  for (const name of ['.env', 'config.yaml'])
    expect((await readAllOfConfig((putInPlaceOf(join(home, name), what), home))).problem?.message).toContain(name);
  for (const name of ['gateway.pid', 'gateway_state.json']) putInPlaceOf(join(home, name), what);
  expect((await hermes.readGatewayRecords(home)).problems).toHaveLength(2);
  putInPlaceOf(join(home, 'state.db'), what);
  expect(messageOf(await valueOrRefusal(() => hermes.listSessions(home, 2)))).toContain('state.db');
  await expect(readStoredSession(home, 'mine')).rejects.toThrow();
});

test('a named pipe in place of the journal of state.db is refused', async () => {
  const { home } = await idleHome();
  putInPlaceOf(join(home, 'state.db-journal'), 'a named pipe');
  expect(await valueOrRefusal(() => hermes.listSessions(home, 2))).toBeInstanceOf(MeshError);
});

test.each(['.env', 'config.yaml', 'auth.json'])('nothing leaves for a peer while %s cannot be read', async (name) => {
  const home = scratch();
  const config = write(join(scratch(), 'config.yaml'), JSON.stringify({ name: 'rune', gateway: { home } }));
  const { check } = createOutboundGuard(await loadConfig({ config, hermesHome: home }));
  for (const what of NOT_FILES) {
    putInPlaceOf(join(home, name), what);
    const checked = await check({ text: 'It is planted-in-dotenv.' });
    expect(checked).toMatchObject({ flags: ['unchecked'], withheld: expect.stringContaining(name) });
    expect(checked.text).not.toContain('planted');
  }
  rmSync(join(home, name));
  write(join(home, '.env'), 'SOME_KEY=planted-in-dotenv');
  expect((await check({ text: 'It is planted-in-dotenv.' })).flags).toEqual(['redacted']);
});
