import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { listSessions, removeSession, restoreSession } from '@agent-cpr/hermes';
import { readProcess } from '@agent-cpr/proc';
import { describe, expect, test } from 'vitest';
import { expectSound } from '../hermes/sessions/stores.ts';
import { hermesHome } from '../support/hermes.ts';
import { eventually, write } from '../support/scratch.ts';
import { realHermes } from './real-hermes.ts';

const { HERMES_BIN } = process.env;
const subjects = [{ name: 'the practice gateway', make: () => hermesHome() }];
if (HERMES_BIN) subjects.push({ name: 'the real Hermes', make: () => realHermes(HERMES_BIN) });

describe.each(subjects)('$name', { timeout: 300_000 }, ({ make }) => {
  test('picks its home from HERMES_HOME, active_profile and -p', async () => {
    const { home, bin, user } = await make();
    const [work, outside] = [join(home, 'profiles/work'), join(user.home, 'outside')];
    for (const folder of [work, outside]) mkdirSync(folder, { recursive: true });
    write(join(home, 'active_profile'), 'work\n');
    const configPath = (HERMES_HOME: string, ...flags: string[]) =>
      user.start([bin, ...flags, 'config', 'path'], { env: { HERMES_HOME } }).ended;
    expect((await configPath(home)).stdout).toBe(`${work}/config.yaml\n`);
    expect((await configPath(work, '-p', 'default')).stdout).toBe(`${home}/config.yaml\n`);
    expect((await configPath(outside, '-p', 'default')).stdout).toBe(`${outside}/config.yaml\n`);
    expect((await configPath(home, '-p', 'nope')).status).toBe(1);
    expect((await user.start([bin, '-p', 'default', '--version']).ended).stdout).toMatch(
      /^Hermes Agent v0\.\d+\.\d+ \(/,
    );
  });

  test('names its process, refuses a twin, hangs while frozen, and leaves stale files when killed', async () => {
    const hermes = await make();
    const { pid, child, ended } = await hermes.start();
    const identity = { pid, kind: 'hermes-gateway', start_time: readProcess(pid)?.startTicks };
    expect(await (await fetch(hermes.healthUrl)).json()).toMatchObject({ status: 'ok', platform: 'hermes-agent' });
    expect(existsSync(join(hermes.home, 'state.db-wal'))).toBe(true);
    expect(hermes.read('logs/agent.log')).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} INFO gateway\.run: /m);
    const idle = hermes.state();
    expect((await hermes.launch().ended).status).toBe(1);

    child.kill('SIGSTOP');
    await eventually(() => expect(readProcess(pid)?.condition).toBe('frozen'));
    await expect(fetch(hermes.healthUrl, { signal: AbortSignal.timeout(200) })).rejects.toThrow(/timeout/);
    child.kill('SIGKILL');
    await ended;
    expect(JSON.parse(hermes.read('gateway.pid'))).toMatchObject(identity);
    expect(hermes.state()).toEqual(idle);

    hermes.setConfig('platforms.telegram', undefined);
    await hermes.start();
    expect(hermes.state().platforms.telegram).toEqual({ ...idle.platforms.telegram, state: 'connected' });
  });

  test.each([
    ['SIGTERM', 1, { restart_requested: false }],
    ['SIGUSR1', 75, { gateway_state: 'stopped', restart_requested: true }],
  ] as const)('on %s it exits with %i and removes its pid file', async (signal, status, state) => {
    const hermes = await make();
    const gateway = await hermes.start();
    gateway.child.kill(signal);
    expect((await gateway.ended).status).toBe(status);
    expect(hermes.state()).toMatchObject(state);
    expect(existsSync(join(hermes.home, 'gateway.pid'))).toBe(false);
  });

  test('undoes an edit of its routing, and brings back a session that is still routed', async () => {
    const hermes = await make();
    const gateway = await hermes.start();
    const { session_id } = await hermes.chat('1');
    write(join(hermes.home, 'sessions/sessions.json'), '{}');
    await hermes.chat('2');
    expect(hermes.read('sessions/sessions.json')).toContain(session_id);
    gateway.child.kill('SIGTERM');
    await gateway.ended;

    const db = hermes.openDb();
    expect(() => db.exec('DELETE FROM sessions')).toThrow(/FOREIGN KEY/);
    db.exec('DELETE FROM messages; DELETE FROM sessions');
    await hermes.start();
    expect((await hermes.chat('1')).session_id).toBe(session_id);
  });

  test('forgets a removed session, and goes on with a restored one', async () => {
    const hermes = await make();
    const backupFile = join(hermes.user.home, 'backup.db');
    const oneTurn = async () => {
      const gateway = await hermes.start();
      const turn = await hermes.chat('1');
      gateway.child.kill('SIGTERM');
      await gateway.ended;
      return turn;
    };
    const { session_id } = await oneTurn();
    expect((await listSessions(hermes.home, 1))[0]).toMatchObject({ id: session_id, problems: [] });
    await removeSession(hermes.home, session_id, { backupFile });
    const fresh = await oneTurn();
    expect(fresh).toEqual({ session_id: expect.not.stringMatching(session_id), history: 0 });

    await removeSession(hermes.home, fresh.session_id, { backupFile: `${backupFile}.2` });
    expect((await restoreSession(hermes.home, session_id, backupFile)).warnings).toEqual([]);
    expect(await oneTurn()).toEqual({ session_id, history: 2 });
    expectSound(hermes.home);
  });
});
