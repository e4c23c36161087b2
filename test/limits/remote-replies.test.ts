import { ForgeError, giteaForge } from '@agent-cpr/forge';
import { isRecord, MeshError, parseJson } from '@agent-cpr/protocol';
import { expect, test } from 'vitest';
import { offeredRoute, summarize } from '../../packages/peers/src/remote/card.ts';
import { askPeer } from '../../packages/peers/src/remote/channel.ts';
import { readReply } from '../../packages/peers/src/remote/reply.ts';
import { serve } from '../peers/remote/servers.ts';
import { expectClear, nested } from '../support/generated.ts';
import { allInputs, feed, someInputs } from './inputs.ts';

const parts = [
  { kind: 'text', text: 'hi' },
  { kind: 'data', data: { a: 1 } },
  { kind: 'file', file: { uri: 'a:b' } },
];
const TASK = { kind: 'task', id: 't', contextId: 'c', status: { state: 'completed' }, artifacts: [{ parts }] };
const CARD = {
  name: 'friend',
  skills: [{ name: 'disks' }],
  capabilities: { streaming: true },
  supportedInterfaces: [{ url: '/rpc', protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
};

/** A server on loopback that gives whatever `reply` holds, whatever it is asked. */
async function parrot() {
  const reply: { status: number; body: string | Buffer } = { status: 200, body: '' };
  const { url } = await serve((_, response) =>
    response.writeHead(reply.status, { 'x-total-count': 1 }).end(reply.body),
  );
  return { url, reply };
}

test('any task and any card of a peer can be read', async () => {
  await feed(allInputs([TASK, CARD], 300), (bytes) => {
    const value = parseJson(String(bytes));
    expect(typeof (readReply(value)?.text ?? '')).toBe('string');
    if (!isRecord(value)) return;
    expect(summarize(value, { name: '', url: '', allow: [] }, String).dialect).toBe(offeredRoute(value).dialect);
  });
  expect(readReply({ parts: [{ data: JSON.parse(nested(10_000)) }] })?.text).toMatch(/nested too deeply/);
});

test.each(['legacy', '0.3', '1.0'] as const)(
  'any reply in dialect %s is a task or a clear refusal',
  async (dialect) => {
    const { url, reply } = await parrot();
    const ask = () =>
      askPeer({ name: 'friend', url, allow: [url] }, { dialect, endpoint: url }, { timeoutMs: 50_000 }, (to) =>
        to.get('t'),
      );
    const valid = [{ result: TASK }, { error: { code: -32001, message: 'No.' } }];
    await feed(
      someInputs(
        valid.map((rest) => ({ jsonrpc: '2.0', id: 1, ...rest })),
        50,
      ),
      async (bytes) => {
        reply.body = bytes;
        await ask().catch((error) => {
          expect(error).toBeInstanceOf(MeshError);
          expectClear(error.message);
        });
      },
    );
    reply.body = JSON.stringify({ jsonrpc: '2.0', id: 1, result: TASK }).padEnd(2 * 2 ** 20);
    expect((await ask()).id).toBe('t');
    reply.body += ' ';
    await expect(ask()).rejects.toThrow('more than 2097152 bytes');
  },
);

test('any reply of a forge is a value or a clear refusal', async () => {
  const { url, reply } = await parrot();
  const forge = giteaForge({ url, pauseMs: 1 });
  const flags = { private: true, archived: false, empty: false, mirror: false };
  const repo = { full_name: 'a/b', default_branch: 'main', ...flags, permissions: { admin: false, push: true } };
  const issue = { number: 1, user: { login: 'bot' }, title: 't', state: 'open' };
  const calls: [unknown, () => Promise<unknown>, number?][] = [
    [repo, () => forge.canMerge('a/b')],
    [[issue], () => forge.issuesBy('a/b', 'bot')],
    [{ tree: [{ path: 'a', mode: '100644', sha: '1' }], total_count: 1 }, () => forge.tree('a/b', 'main')],
    [{ message: 'No.' }, () => forge.login(), 403],
  ];
  for (const [valid, call, status = 200] of calls)
    await feed(someInputs([valid], 30), async (body) => {
      Object.assign(reply, { status, body });
      await call().catch((error) => {
        expect(error).toBeInstanceOf(ForgeError);
        expectClear(error.message);
      });
    });

  Object.assign(reply, { status: 200, body: '{"statuses":[{"status":"constructor"}]}' });
  expect((await forge.ciStatus('a/b', 'main')).state).toBe('failure');
  expect(String(await forge.readFile('a/b', '\ud800', 'a\ud800'))).toBe(reply.body);
  reply.body = JSON.stringify({ ...repo, default_branch: 'x'.repeat(10_000) });
  expectClear(
    await forge.canMerge('a/b').then(
      () => '',
      (error) => error.message,
    ),
  );
});
