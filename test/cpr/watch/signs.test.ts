import { join } from 'node:path';
import { expect, test } from 'vitest';
import { awaitBeats, codesOf, patient } from '../../support/daemon.ts';
import { serveHttp } from '../../support/pager.ts';
import { eventually, write } from '../../support/scratch.ts';

const WATCH = { watch: { every: '100ms' } };
const stateAndCause = async (daemon: Awaited<ReturnType<typeof patient>>['daemon']) => {
  const status = await daemon.status();
  return `${status.gateway.state} ${codesOf(status).filter((code) => code !== 'suspect_session')}`;
};

test("Hermes' heartbeat file counts once this process has written it, and its cron ticker is only reported", async () => {
  const { hermes, daemon } = await patient({ gateway: { heartbeat_max_age: '200ms' }, config: WATCH });
  await awaitBeats(daemon.connection, 'rune', 5);
  expect(await stateAndCause(daemon)).toBe('running ');
  write(join(hermes.home, 'cron/ticker_heartbeat'), '1');
  await eventually(async () => expect(await stateAndCause(daemon)).toBe('degraded cron_stalled'));
  write(join(hermes.home, 'state/gateway.heartbeat'), '{}');
  await eventually(async () => expect(await stateAndCause(daemon)).toBe('unresponsive heartbeat_stale'));
});

test('a probe that cannot be run blames the probe, not the gateway', async () => {
  const { daemon } = await patient({ gateway: { probe: 'no-such-probe' } });
  expect(await stateAndCause(daemon)).toBe('degraded probe_broken');
});

test('a Telegram queue counts only when it does not drain', async () => {
  let answer = (): [number, object] => [200, { ok: true, result: { pending_update_count: 0 } }];
  const paths = new Set();
  const url = await serveHttp((request, response) => {
    const [status, body] = answer();
    paths.add(request.url);
    response.writeHead(status).end(JSON.stringify(body));
  });
  const { daemon } = await patient({
    gateway: { telegram_queue: { api_url: url, stuck_for: '300ms' } },
    config: WATCH,
  });
  const staysWell = async () => {
    await awaitBeats(daemon.connection, 'rune', 6);
    expect(await stateAndCause(daemon)).toBe('running ');
  };
  await staysWell();
  let pending = 1000;
  answer = () => [200, { ok: true, result: { pending_update_count: pending-- } }];
  await staysWell();
  answer = () => [502, {}];
  await staysWell();
  answer = () => [401, { ok: false }];
  await eventually(async () => expect(await stateAndCause(daemon)).toBe('degraded token_revoked'));
  answer = () => [200, { ok: true, result: { pending_update_count: 2 } }];
  await eventually(async () => expect(await stateAndCause(daemon)).toBe('unresponsive telegram_queue_stuck'));
  expect([...paths]).toEqual(['/bot7000000001:FAKESECRET-practice-telegram/getWebhookInfo']);
  expect(daemon.output.stderr).not.toContain('FAKESECRET');
});
