import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { deliver } from '@agent-cpr/deliver';
import { expect, onTestFinished, test, type TestContext } from 'vitest';
import { notice, numberedLines } from '../deliver/notices.ts';
import { needOpsProgram } from '../support/programs.ts';
import { eventually, freePort, scratch, write } from '../support/scratch.ts';

async function startNtfy(context: TestContext, settings = '') {
  const [program, folder, port] = [needOpsProgram(context, 'ntfy'), scratch(), await freePort()];
  const file = write(join(folder, 'server.yml'), `listen-http: 127.0.0.1:${port}\n${settings}`);
  const server = spawn(program, ['serve', '--config', file], { cwd: folder, env: {}, stdio: 'ignore' });
  onTestFinished(async () => void (server.kill('SIGKILL') && (await once(server, 'exit'))));
  await eventually(() => fetch(`http://127.0.0.1:${port}/v1/health`), 60_000);
  const url = `http://127.0.0.1:${port}/fleet`;
  const messages = async () =>
    (await (await fetch(`${url}/json?poll=1`)).text())
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return { target: { kind: 'ntfy' as const, url }, messages };
}

test('the real ntfy shows a long text whole, under its title and with its priority', async (context) => {
  const { target, messages } = await startNtfy(context);
  const [title, text] = ['語'.repeat(200), numberedLines(200, '😀 *a* {{.b}} \\n')];
  expect(await deliver(target, notice({ title, text }))).toEqual({ parts: 2, partsAccepted: 2 });
  const shown = await messages();
  expect(shown).toMatchObject(
    [1, 2].map((n) => ({ title: `${title} (${n}/2)`, priority: 5, tags: ['rotating_light'] })),
  );
  expect(shown.map(({ message }) => message).join('\n')).toBe(text);
});

test('the real ntfy takes any title, and a message of the full size as text', async (context) => {
  const { target, messages } = await startNtfy(context);
  const sent = [
    { title: '=?UTF-8?B?eA==?=', message: 'x'.repeat(4000) },
    { title: 'Ärger 😀', message: '{"topic":"other"}' },
  ];
  for (const { title, message } of sent) await deliver(target, notice({ title, text: message, severity: 'info' }));
  expect(await messages()).toMatchObject(sent);
});

test('the real ntfy is tried again after its rate limit, but not after a refusal', async (context) => {
  const busy = await startNtfy(context, 'visitor-request-limit-burst: 1\nvisitor-request-limit-replenish: 1h');
  await deliver(busy.target, notice());
  expect((await deliver(busy.target, notice())).failure).toMatchObject({
    isPermanent: false,
    reason: expect.stringContaining('429: limit reached'),
  });
  const closed = await startNtfy(context, 'auth-file: users.db\nauth-default-access: deny-all');
  for (const [token, said] of [
    [undefined, '403: forbidden'],
    ['tk_wrong', '401: unauthorized'],
  ])
    expect((await deliver({ ...closed.target, token }, notice())).failure).toMatchObject({
      isPermanent: true,
      reason: expect.stringContaining(said!),
    });
});
