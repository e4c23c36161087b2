import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { descendantsOf, readProcess } from '@agent-cpr/proc';
import { commands } from '@agent-cpr/protocol';
import { describe, expect, test } from 'vitest';
import { patient, startDaemon } from '../support/daemon.ts';
import { SAMPLE_CHATS, SAMPLE_SESSIONS, type HermesHome } from '../support/hermes.ts';
import { eventually } from '../support/scratch.ts';

const CORRUPT = { session_id: SAMPLE_SESSIONS.corrupt };
const hasCorrupt = (hermes: HermesHome) =>
  hermes.openDb().prepare('SELECT 1 FROM sessions WHERE id = ?').get(CORRUPT.session_id) !== undefined;

test.for(['0.11', '0.17'] as const)(
  'on Hermes %s a session is previewed, removed, restored, and stays removed',
  async (version) => {
    // With no budget at all, since session repairs are outside it.
    const { hermes, daemon, first } = await patient({ version, config: { watch: { restarts: 0 } } });
    const preview = commands['kill-session'].result.parse(
      (await daemon.ask('kill-session', { ...CORRUPT, dry_run: true })).result,
    );
    expect(preview).toMatchObject({ messages: 3, messages_deleted: 0, backup: null, gateway: { pid: first.pid } });
    expect(hasCorrupt(hermes)).toBe(true);

    const removed = commands['kill-session'].result.parse((await daemon.ask('kill-session', CORRUPT)).result);
    expect(removed).toMatchObject({ messages_deleted: 3, gateway: { restarted: true, pid: hermes.state().pid } });
    expect(existsSync(removed.backup!)).toBe(true);

    expect(
      commands['restore-session'].result.parse((await daemon.ask('restore-session', CORRUPT)).result).messages_restored,
    ).toBe(3);
    expect(await hermes.chat(SAMPLE_CHATS.corrupt)).toEqual({ ...CORRUPT, history: 3 });

    expect((await daemon.send({ command: 'kill-session', ...CORRUPT })).result.messages_deleted).toBe(5);
    expect(await hermes.chat(SAMPLE_CHATS.corrupt)).toEqual({
      session_id: expect.not.stringContaining(CORRUPT.session_id),
      history: 0,
    });
    expect(await hermes.chat(SAMPLE_CHATS.chat)).toMatchObject({ session_id: SAMPLE_SESSIONS.chat, history: 4 });
  },
);

test('an unknown id, a prefix, a locked database or a broken config leaves the gateway alone', async () => {
  const { hermes, daemon, first } = await patient();
  expect((await daemon.ask('kill-session', { session_id: CORRUPT.session_id.slice(0, -1) })).error.code).toBe(
    'not_found',
  );
  expect((await daemon.ask('restore-session', CORRUPT)).error.code).toBe('not_found');
  const db = hermes.openDb().exec('BEGIN IMMEDIATE');
  expect((await daemon.ask('kill-session', CORRUPT)).error.code).toBe('busy');
  db.exec('ROLLBACK');
  writeFileSync(hermes.configFile, 'a: [');
  expect((await daemon.ask('kill-session', CORRUPT)).error.message).toContain('left as it was');
  expect([first.child.exitCode, hasCorrupt(hermes)]).toEqual([null, true]);
});

test('a gateway that was crashing on the session runs afterwards; one stopped on purpose stays down', async () => {
  const { hermes, daemon } = await patient({ running: false, faults: { crash_on_session: CORRUPT.session_id } });
  await hermes.launch().ended;
  const { pid } = (await daemon.ask('kill-session', CORRUPT)).result.gateway;
  expect((await daemon.status()).gateway).toMatchObject({ state: 'running', pid });

  process.kill(pid, 'SIGINT');
  await eventually(async () => expect((await daemon.status()).gateway.state).toBe('stopped'));
  expect((await daemon.ask('kill-session', { session_id: SAMPLE_SESSIONS.cli })).result.gateway).toEqual({
    restarted: false,
    pid: null,
  });
  expect((await daemon.status()).gateway.state).toBe('stopped');
});

test('the gateway is started again even when the backup cannot be written, and nothing is removed', async () => {
  const { user, hermes, daemon } = await patient();
  writeFileSync(join(user.env.CPR_HOME, 'state/agents/rune/backups'), 'a file where the folder should be');
  expect((await daemon.ask('kill-session', CORRUPT)).error.code).toBe('failed');
  expect([(await daemon.status()).gateway.state, hasCorrupt(hermes)]).toEqual(['running', true]);
});

describe('killed half way', () => {
  async function halfWay() {
    const setup = await patient({ faults: { ignore_sigterm: true }, gateway: { stop_grace: '50s' } });
    const { daemon, hermes, first } = setup;
    const reply = daemon.ask('kill-session', CORRUPT, { id: 'k' }).catch(() => undefined);
    await eventually(async () => expect((await daemon.status()).last_repair).toMatchObject({ outcome: 'running' }));
    const killRepairProcess = () =>
      descendantsOf(readProcess(daemon.pid)!).forEach(({ pid }) => process.kill(pid, 'SIGKILL'));
    const expectFinished = () =>
      eventually(() => {
        expect(hermes.state()).toMatchObject({
          gateway_state: 'running',
          pid: expect.toSatisfy((pid) => pid !== first.pid),
        });
        expect(hasCorrupt(hermes)).toBe(false);
      });
    return { ...setup, reply, killRepairProcess, expectFinished };
  }

  test('the daemon: the repair goes on without it', async () => {
    const { daemon, first, expectFinished } = await halfWay();
    await daemon.kill();
    first.child.kill('SIGKILL');
    await expectFinished();
  });

  test('the repair process: the daemon finishes it, and answers', async () => {
    const { first, reply, killRepairProcess, expectFinished } = await halfWay();
    killRepairProcess();
    first.child.kill('SIGKILL');
    expect((await reply).result.messages_deleted).toBe(3);
    await expectFinished();
  });

  test('both: the next daemon finishes it, and a retry gets its outcome', async () => {
    const { user, nats, daemon, first, killRepairProcess, expectFinished } = await halfWay();
    daemon.child.kill('SIGSTOP');
    killRepairProcess();
    await daemon.kill();
    first.child.kill('SIGKILL');
    const again = await startDaemon(user, nats);
    await expectFinished();
    expect((await again.ask('kill-session', CORRUPT, { id: 'k' })).result.messages_deleted).toBe(3);
    expect((await again.ask('kill-session', { session_id: SAMPLE_SESSIONS.cli }, { id: 'k' })).error.code).toBe(
      'bad_request',
    );
  });
});
