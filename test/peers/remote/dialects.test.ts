import { describe, expect, test } from 'vitest';
import { caller, friendAt, TOKEN } from './caller.ts';
import { legacyPeer, serve, v03Peer, v1Peer } from './servers.ts';

const WAIT = { waitMs: 30_000 };
const MODERN = [
  ['1.0', v1Peer],
  ['0.3', v03Peer],
] as const;

describe.each([...MODERN, ['legacy', () => legacyPeer({ token: TOKEN })] as const])('a %s peer', (dialect, start) => {
  test('is discovered, and answers a call that carries the token and the labels', async () => {
    const peer = await start();
    const { remote } = await caller(friendAt(peer.url));
    expect(await remote.discover('Friend')).toMatchObject({
      ...{ dialect, agent_name: 'friend', version: '7', url: peer.url, flags: [] },
      skills: [{ name: 'Disks', description: 'Reads df' }],
    });
    const answered = await remote.call(`${peer.url}/`, 'hello', { ...WAIT, intent: 'review' });
    expect(answered).toMatchObject({ state: 'completed', answer: 'echo hello', peer: 'friend', reason: null });
    expect(peer.sends()).toMatchObject([
      {
        headers: { authorization: `Bearer ${TOKEN}` },
        body: { params: { message: { metadata: { intent: 'review', sender_name: 'rune' } } } },
      },
    ]);
  });

  test('has its late answer fetched by another process, with no second send', async () => {
    const peer = await start();
    const { remote, open } = await caller(friendAt(peer.url));
    const { task, state, answer } = await remote.call('friend', 'slow');
    expect([state, answer]).toEqual(['working', null]);
    expect((await remote.list()).peers).toMatchObject([
      { pending: 1, has_auth: true, last_contact: expect.any(String) },
    ]);
    peer.release();
    expect(await open().task(task, WAIT)).toMatchObject({ state: 'completed', answer: 'echo slow' });
    expect(peer.sends()).toHaveLength(1);
  });
});

describe.each(MODERN)('a %s peer', (_, start) => {
  test('may reply in a bare message or in its status', async () => {
    const { remote } = await caller(friendAt((await start()).url));
    expect(await remote.call('friend', 'bare', WAIT)).toMatchObject({ state: 'completed', answer: 'a bare message' });
    expect(await remote.call('friend', 'status', WAIT)).toMatchObject({ state: 'completed', answer: 'in the status' });
  });

  test('has its question answered in the same task, and later messages join the thread', async () => {
    const peer = await start();
    const { remote, open } = await caller(friendAt(peer.url));
    const { task, context, ...asked } = await remote.call('friend', 'ask', WAIT);
    expect(asked).toMatchObject({ state: 'input-required', answer: 'Which disk?' });
    expect(await open().call('friend', 'sda', { ...WAIT, task })).toMatchObject({ task, answer: 'went on with sda' });
    const next = await open().call('friend', 'thanks', { ...WAIT, task });
    expect(next).toMatchObject({ context, answer: 'echo thanks' });
    expect(next.task).not.toBe(task);
    const [, second, third] = peer.sends().map(({ body }) => body.params.message.contextId);
    expect([typeof second, third]).toEqual(['string', second]);
  });

  test('cancels a task', async () => {
    const { remote } = await caller(friendAt((await start()).url));
    expect((await remote.cancel((await remote.call('friend', 'slow')).task)).state).toBe('canceled');
  });
});

test('a task that a restarted peer has forgotten ends as failed', async () => {
  const peer = await legacyPeer();
  const { remote } = await caller(friendAt(peer.url));
  const { task } = await remote.call('friend', 'slow');
  peer.restart();
  expect(await remote.task(task)).toMatchObject({ state: 'failed', reason: expect.stringContaining('unknown') });
});

test.each([
  ['no card', null],
  ['a card of the wrong dialect, with an address that is not its own', { protocol: '', protocolVersion: '0.3.0' }],
])('a peer with %s is reached all the same', async (_, card) => {
  const { remote } = await caller(friendAt((await legacyPeer({ card, token: TOKEN })).url));
  expect((await remote.call('friend', 'hello', WAIT)).answer).toBe('echo hello');
});

test('a send that is cut off before the peer names a task is not repeated, and its outcome is unknown', async () => {
  const card = { name: 'friend', protocolVersion: '0.3.0' };
  const peer = await serve(({ body }, response) => (body ? response.destroy() && {} : card));
  const { remote } = await caller(friendAt(peer.url));
  const cut = await remote.call('friend', 'hello', WAIT);
  expect(cut).toMatchObject({ state: 'failed', reason: expect.stringContaining('outcome is unknown') });
  expect(peer.sends()).toHaveLength(1);
});

test('a refused token and a web page are errors that say so, and leave nothing pending', async () => {
  const [locked, page] = [await legacyPeer({ token: 'other' }), await serve((_, out) => out.writeHead(200).end('<p>'))];
  const { remote } = await caller({ agents: { locked: { url: locked.url, token: TOKEN }, page: { url: page.url } } });
  await expect(remote.call('locked', 'hi')).rejects.toMatchObject({ code: 'forbidden', message: /refuses the token/ });
  await expect(remote.call('page', 'hi')).rejects.toMatchObject({ code: 'foreign_reply' });
  await expect(remote.task('../config')).rejects.toMatchObject({ code: 'not_found' });
  expect((await remote.list()).peers.map(({ pending }) => pending)).toEqual([0, 0]);
});
