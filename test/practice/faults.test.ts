import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hermesHome, SAMPLE_CHATS, SAMPLE_SESSIONS } from '../support/hermes.ts';
import { eventually, write } from '../support/scratch.ts';

test('it is starting until its delay is over', async () => {
  const hermes = await hermesHome({ faults: { start_delay_ms: 600_000 } });
  const { pid } = hermes.launch();
  await eventually(() => expect(hermes.read('logs/gateway.log')).toContain('Starting'));
  expect(hermes.state()).toMatchObject({ pid, gateway_state: 'starting', platforms: {} });
});

test('it drains after SIGTERM, unless told to ignore that', async () => {
  const hermes = await hermesHome({ faults: { drain_ms: 600_000 } });
  const draining = await hermes.start();
  draining.child.kill('SIGTERM');
  await eventually(() => expect(hermes.state()).toMatchObject({ gateway_state: 'draining', active_agents: 1 }));
  draining.child.kill('SIGKILL');
  await draining.ended;

  hermes.setFaults({ drain_ms: undefined, ignore_sigterm: true });
  (await hermes.start()).child.kill('SIGTERM');
  await eventually(() => expect(hermes.read('logs/errors.log').match(/signal=SIGTERM/g)).toHaveLength(2));
  await hermes.chat('1');
  expect(hermes.state().gateway_state).toBe('running');
});

test.each([
  [{ exit_at_start: true }, 'starting'],
  [{ exit_after_ms: 1 }, 'running'],
])('with %o it exits and logs why', async (fault, state) => {
  const hermes = await hermesHome({ faults: { ...fault, exit_message: 'out of luck' } });
  expect((await hermes.launch().ended).status).toBe(1);
  expect(hermes.state().gateway_state).toBe(state);
  expect(hermes.read('logs/errors.log')).toMatch(
    /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} ERROR gateway.run: out of luck$/m,
  );
});

test('it crashes on a named session for as long as that exists', async () => {
  const id = SAMPLE_SESSIONS.cli;
  const hermes = await hermesHome({ faults: { crash_on_session: id } });
  expect((await hermes.launch().ended).status).toBe(1);
  expect(hermes.read('logs/errors.log')).toContain(id);
  hermes.openDb().exec(`DELETE FROM messages WHERE session_id = '${id}'; DELETE FROM sessions WHERE id = '${id}'`);
  await hermes.start();
});

test('a platform that fails to load has no entry', async () => {
  const hermes = await hermesHome({ faults: { failed_platforms: ['telegram'] } });
  await hermes.start();
  expect(Object.keys(hermes.state().platforms)).toEqual(['api_server']);
});

test('the hang-health marker lasts until the next start', async () => {
  const hermes = await hermesHome();
  const gateway = await hermes.start();
  hermes.hangHealth();
  await expect(fetch(hermes.healthUrl, { signal: AbortSignal.timeout(200) })).rejects.toThrow(/timeout/);
  await hermes.chat('1');
  gateway.child.kill('SIGKILL');
  await gateway.ended;
  await hermes.start();
  expect((await fetch(hermes.healthUrl)).status).toBe(200);
});

test('as 0.11 it reloads history from the transcript, and says stopped after SIGTERM', async () => {
  const hermes = await hermesHome({ version: '0.11' });
  hermes.openDb().exec('DELETE FROM messages; DELETE FROM sessions');
  const gateway = await hermes.start();
  expect(await hermes.chat(SAMPLE_CHATS.chat)).toEqual({ session_id: SAMPLE_SESSIONS.chat, history: 4 });
  gateway.child.kill('SIGTERM');
  expect((await gateway.ended).status).toBe(1);
  expect(hermes.state().gateway_state).toBe('stopped');
  expect(existsSync(join(hermes.home, 'logs/gateway.log'))).toBe(false);
});

test('it answers chats with garbage in state.db', async () => {
  const hermes = await hermesHome();
  write(join(hermes.home, 'state.db'), 'garbage'.repeat(1000));
  await hermes.start();
  expect((await hermes.chat('1')).history).toBe(0);
});

test('a misspelt fault is refused with the list of faults', async () => {
  const hermes = await hermesHome();
  hermes.setConfig('practice.drian_ms', 5);
  expect(await hermes.launch().ended).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/drian_ms.*drain_ms/s),
  });
});
