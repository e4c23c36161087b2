import { TASK_LIMITS, taskDraftSchema } from '@agent-cpr/calls';
import { ownProgram } from '@agent-cpr/proc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SEVERITIES, withinLimits } from '../../packages/deliver/src/notice.ts';
import { peerMessage } from '../../packages/deliver/src/senders/peer-message.ts';
import { QUICK_GATEWAY } from '../support/daemon.ts';
import { hermesHome } from '../support/hermes.ts';
import { mailMesh } from '../support/mail.ts';

test("when healing fails, the healthy peer's bridge gets the evidence, and the patient gets nothing", async () => {
  const hermes = await hermesHome();
  const config = {
    gateway: { home: hermes.home, bin: hermes.bin, ...QUICK_GATEWAY },
    watch: { every: '100ms', heal: true, grace: '1h', restarts: 1 },
    targets: { self: { peer: 'rune' }, friend: { peer: 'clomp' } },
    alerts: ['self', 'friend'],
  };
  const { user, call, answer } = await mailMesh(config, { user: hermes.user });
  await call('bridge-beat', { token: null, backend: 'test' }, 'rune');
  const first = await hermes.start();
  await user.start(ownProgram('agent-cpr')).printed('The gateway is running');
  hermes.setFaults({ exit_at_start: true });
  first.child.kill('SIGKILL');

  expect((await answer()).messages[0].text).toContain('is dead');
  const escalated = await answer({ answer: 'I am on it.' });
  expect(escalated).toMatchObject({ from: 'rune', intent: 'action_request', expected_action: 'acknowledge' });
  expect(escalated.messages[0].id).toMatch(/-escalated$/);
  expect(escalated.messages[0].text).toMatch(/needs a person[^]*did not come back[^]*cpr recover rune/);
  expect((await call('list-tasks', {})).tasks.map(({ to }) => to)).toEqual(['clomp', 'clomp']);
});

test("a job's output and a test alert are delivered once they are stored, and an unknown peer fails for good", async () => {
  const targets = { friend: { peer: 'clomp' }, ghost: { peer: 'nobody' } };
  const { user, apply, runNow, answer } = await mailMesh({ targets }, { worker: true });
  await apply({ disk: { schedule: 'every 1h', script: 'echo 41% full', deliver: ['friend'] } });
  expect((await runNow('disk')).delivery).toMatchObject([{ status: 'delivered' }]);
  expect(await answer()).toMatchObject({
    intent: 'notification',
    messages: [{ text: expect.stringContaining('41% full') }],
  });

  const tested = JSON.parse((await user.cpr('alert-test', 'friend', 'ghost', '--json')).stdout);
  expect(tested.targets).toMatchObject([{ ok: true }, { ok: false, permanent: true }]);
  expect((await answer()).messages[0].id).toBe(tested.id);
});

test('every notice fits a message', () => {
  const long = fc.string({ unit: 'binary', minLength: 1, maxLength: 3 }).map((unit) => unit.repeat(70_000));
  const text = fc.oneof(fc.string(), long, fc.constant('\x01'.repeat(70_000)));
  fc.assert(
    fc.property(text, text, fc.constantFrom(...SEVERITIES), (body, field, severity) => {
      const fields = { subject: 'jobs', job: 'disk', field };
      const message = peerMessage(
        'clomp',
        withinLimits({ id: 'n', title: field, text: body, severity, at: '', fields }),
      );
      expect(taskDraftSchema.safeParse(message).error).toBeUndefined();
      expect(Buffer.byteLength(JSON.stringify(message))).toBeLessThan(TASK_LIMITS.messageBytes);
    }),
    { numRuns: 30 },
  );
});
