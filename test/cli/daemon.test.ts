import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { patient } from '../support/daemon.ts';
import { SAMPLE_SESSIONS } from '../support/hermes.ts';
import { eventually } from '../support/scratch.ts';

test("each of a real daemon's replies is understood and shown", async () => {
  const { user, nats, first } = await patient();
  const shown = async (...args: string[]) => {
    const { status, stdout, stderr } = await user.cpr(...args, '--nats', nats.url);
    expect({ args, status, stderr }).toEqual({ args, status: 0, stderr: '' });
    return stdout;
  };
  const session = SAMPLE_SESSIONS.corrupt;
  expect(await shown('ping', 'rune', '--as', 'ops')).toMatch(/^rune {2}pong /);
  expect(await shown('status', 'rune')).toContain(`rune  running  pid ${first.pid}`);
  expect(await shown('sessions', 'rune')).toContain(`\n  ${session}  `);
  expect(parse(await shown('read-config', 'rune', 'model'))).toMatchObject({ provider: 'custom' });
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
  const { user, nats, daemon } = await patient({ faults: { ignore_sigterm: true }, gateway: { stop_grace: '5m' } });
  const restart = user.cpr('restart-gateway', 'rune', '--confirm', '--nats', nats.url);
  await eventually(async () => expect((await daemon.status()).last_repair?.outcome).toBe('running'));
  await daemon.kill();
  expect(await restart).toMatchObject({ status: 3, stderr: expect.stringMatching(/went away[^]*status rune`/) });
});
