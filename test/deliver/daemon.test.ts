import { expect, test } from 'vitest';
import { codesOf, patient } from '../support/daemon.ts';
import { receiver, telegramServer } from '../support/receivers.ts';
import { eventually } from '../support/scratch.ts';

test('the daemon alerts its targets, reports the one that refuses, and feeds the dead-man URL', async () => {
  const [web, deadMan, telegram] = await Promise.all([receiver(), receiver(), telegramServer()]);
  const { token, apiUrl } = telegram.target;
  const targets = { phone: { webhook: web.origin }, chat: { telegram: { token, chat: 43, api_url: apiUrl } } };
  const { first, daemon } = await patient({
    config: { targets, alerts: ['phone', 'chat'], dead_man: deadMan.origin, watch: { every: '100ms' } },
  });
  await eventually(() => expect(deadMan.accepted).not.toEqual([]));
  process.kill(first.pid, 'SIGKILL');
  await eventually(() => expect(web.bodies()[0]).toMatchObject({ agent: 'rune', stage: 'opened' }));
  await eventually(async () => expect(codesOf(await daemon.status())).toContain('alert_undelivered'));
  await daemon.printed('chat not found');
  expect(daemon.output.stderr).not.toContain(token);
});
