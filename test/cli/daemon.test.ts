import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { SAMPLE_SESSIONS } from '../support/hermes.ts';
import { eventually } from '../support/scratch.ts';
import { liveAgent } from './live-agent.ts';

test("each of a real daemon's replies is understood and shown", async () => {
  const { cpr, gateway } = await liveAgent();
  const shown = async (...args: string[]) => {
    const { status, stdout, stderr } = await cpr(...args);
    expect({ args, status, stderr }).toEqual({ args, status: 0, stderr: '' });
    return stdout;
  };
  const [session] = Object.values(SAMPLE_SESSIONS);
  expect(await shown('ping', 'rune', '--as', 'ops')).toMatch(/^rune {2}pong /);
  expect(await shown('status', 'rune')).toContain(`rune  running  pid ${gateway.pid}`);
  expect(await shown('sessions', 'rune')).toContain(`\n  ${session}  `);
  expect(parse(await shown('read-config', 'rune', 'model'))).toMatchObject({ default: 'practice-model' });
  expect(await shown('check-mcp', 'rune')).toMatch(/\n {2}clock {2}ok {2}stdio/);
  expect(await shown('logs', 'rune', '--lines', '1')).toMatch(/^[^{\n]+\n$/);
  expect(await shown('hold', 'rune', '--for', '2h')).toMatch(/^rune {2}on hold, which ends in (2h|1h 59m)/);
  expect(await shown('release', 'rune')).toBe('rune  not on hold\n');
  expect(await shown('kill-session', 'rune', session, '--dry-run')).toContain(`would remove session ${session}`);
  expect(await shown('kill-session', 'rune', session)).toContain(`restore-session rune ${session}\``);
  expect(await shown('restore-session', 'rune', session)).toContain(`restored session ${session}`);
  const restarted = await shown('restart-gateway', 'rune', '--confirm', '--id', 'once');
  expect(restarted).toMatch(/^rune {2}restarted in .*, pid \d+ -> \d+\n/);
  expect(await shown('restart-gateway', 'rune', '--confirm', '--id', 'once')).toBe(restarted);
});

test('a restart does not wait out its time-out on a daemon that was killed', async () => {
  const { cpr, daemon, status } = await liveAgent({ drain_ms: 600_000 });
  const restart = cpr('restart-gateway', 'rune', '--confirm');
  await eventually(async () => expect((await status()).last_repair?.outcome).toBe('running'));
  daemon.child.kill('SIGKILL');
  expect(await restart).toMatchObject({ status: 3, stderr: expect.stringMatching(/went away[^]*status rune`/) });
});
