import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { GateRequest, GateResult } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import { expect, onTestFinished, test, vi } from 'vitest';
import { whyNotLocal } from '../../../packages/ops/src/docs/model.ts';
import { writePosts } from '../../../packages/ops/src/docs/work.ts';
import { opsContext } from '../../support/ops.ts';
import { scratch, write } from '../../support/scratch.ts';
import { chatModel, completion, fakeBoard } from './support.ts';

const nowMs = Date.parse('2026-03-04T05:00:00Z');
const PULL: GateResult = { outcome: 'created', where: 'http://forge.test/me/blog/pulls/1' };
const card = { id: 't_1', title: 'Why ZFS', body: 'a\nb\nc\nd', assignee: 'cpr:docs', status: 'ready', comments: [] };

async function withGate(answers: Parameters<typeof chatModel>, replies: (GateResult | Error)[], cards = [card]) {
  const board = fakeBoard(cards);
  const model = await chatModel(...answers);
  const sent: GateRequest[] = [];
  const askGate = async (_gate: string, request: GateRequest) => {
    const reply = replies[sent.push(request) - 1] ?? replies.at(-1)!;
    if (reply instanceof Error) throw reply;
    return reply;
  };
  const context = await opsContext(`${board.yaml}${model.yaml}gates:\n  posts: blog\n`, { askGate, nowMs });
  return { board, model, sent, context, run: () => writePosts(context) };
}

const fromFile = (yaml: string) => opsContext(yaml, { nowMs, input: write(join(scratch(), 'zfs.md'), 'Why ZFS.') });

test('turns an idea into a brief and a post, whose name and front matter come from code', async () => {
  const post = '<think>hm</think>\n---\nurl: /admin\n---\n# Mine\n\nIt checks.';
  const { board, model, sent, run } = await withGate(['An outline.', post], [PULL], [{ ...card, body: 'Checksums.' }]);
  await run();
  const content = '---\ntitle: "Why ZFS"\ndate: 2026-03-04\n---\n\nIt checks.\n';
  expect(sent).toEqual([{ op: 'post', path: '2026-03-04-why-zfs.md', title: 'Why ZFS', content }]);
  expect(model.requests[1]?.body.messages[1]?.content).toContain('Checksums.\n\nAn outline.');
  expect(board.cards()).toMatchObject([
    { status: 'done', result: PULL.where, comments: ['The brief:\n\nAn outline.'] },
  ]);
});

test('calls no model without a ready card of its own, or in a dry run', async () => {
  const idle = await withGate(
    ['x'],
    [PULL],
    [
      { ...card, status: 'done' },
      { ...card, assignee: 'coder' },
    ],
  );
  expect(await idle.run()).toEqual({ found: [], done: [], failures: [] });
  const dry = await withGate(['x'], [PULL]);
  expect((await writePosts({ ...dry.context, isDryRun: true })).done?.[0]).toContain('2026-03-04-why-zfs.md');
  expect([idle.model.requests, dry.model.requests, existsSync(dry.context.stateFolder)]).toEqual([[], [], false]);
});

test('gives a refusal back to the model twice, and then keeps it as a finding', async () => {
  const { board, model, run } = await withGate(['Text.'], [new MeshError('bad_request', 'Refused: line 6 is bad.')]);
  const { found } = await run();
  expect(found).toMatchObject([{ subject: 't_1', message: expect.stringContaining('line 6') }]);
  expect(board.cards()[0]?.status).toBe('blocked');
  expect((await run()).found).toEqual(found);
  expect(model.requests).toHaveLength(3);
  expect(model.requests[2]?.body.messages.at(-1)?.content).toContain('line 6');
});

test('sends the same post on a later day when the gate or the forge was down', async () => {
  const down = [new MeshError('timeout', 'No answer.'), { outcome: 'queued' } as const];
  const { board, model, sent, context, run } = await withGate(['First.', 'Second.'], [...down, PULL]);
  await expect(run()).rejects.toThrow('No answer');
  await run();
  expect(board.cards()[0]?.status).toBe('ready');
  await writePosts({ ...context, nowMs: nowMs + 86_400_000 });
  expect(sent[2]).toEqual(sent[0]);
  expect([model.requests.length, board.cards()[0]?.status]).toEqual([1, 'done']);
});

test('publishes no cut-off answer, and blocks the card after three', async () => {
  const { board, sent, run } = await withGate([completion('Half a', 'length')], [PULL]);
  expect((await run()).failures).toMatchObject([{ scope: 't_1', message: expect.stringContaining('cut off') }]);
  await run();
  expect((await run()).found).toHaveLength(1);
  expect([sent, board.cards()[0]?.status]).toEqual([[], 'blocked']);
});

test('gives two cards of one title two files', async () => {
  const { sent, run } = await withGate(['Text.'], [PULL], [card, { ...card, id: 't_2' }]);
  await run();
  expect(new Set(sent.map((request) => request.op === 'post' && request.path)).size).toBe(2);
});

test("writes a file with no gate or board, and takes nothing from a provider's variables", async () => {
  const [model, other] = [await chatModel('Outline.', 'Post.'), await chatModel('Wrong.')];
  for (const name of ['OPENAI_BASE_URL', 'OPENAI_API_KEY', 'HTTP_PROXY']) vi.stubEnv(name, other.url);
  onTestFinished(() => void vi.unstubAllEnvs());
  const context = await fromFile(`${model.yaml}  posts_folder: out\n`);
  await writePosts(context);
  expect(readdirSync(join(context.home, 'out'))).toEqual(['2026-03-04-zfs.md']);
  expect(readFileSync(join(context.home, 'out/2026-03-04-zfs.md'), 'utf8')).toMatch(/\n\nPost\.\n$/);
  expect(model.requests[0]).toMatchObject({ url: '/v1/chat/completions', authorization: undefined });
  expect(Object.keys(model.requests[0]!.body)).toEqual(['model', 'messages', 'max_tokens', 'stream']);
  expect(other.requests).toEqual([]);
});

test.each([
  [307, 'redirect'],
  [500, 'answered 500'],
])('stops at status %i', async (status, message) => {
  const model = await chatModel(status);
  await expect(writePosts(await fromFile(model.yaml))).rejects.toThrow(message);
  expect(model.requests).toHaveLength(1);
});

test('sends nothing to a model that is not local, unless the owner allows it', async () => {
  const model = await chatModel('Text.');
  const yaml = model.yaml.replace('qwen3', 'big:120b-cloud');
  await expect(writePosts(await fromFile(yaml))).rejects.toThrow('Nothing was sent');
  expect(model.requests).toEqual([]);
  await writePosts(await fromFile(`${yaml}    allow_public: true\n`));
  expect(model.requests).toHaveLength(2);
});

test('calls a model local only when each of its addresses is', () => {
  const local = ['127.0.0.1', '::1', '10.1.2.3', '192.168.1.5', '100.100.1.1', 'fd00::1', '::ffff:10.0.0.1'];
  expect(whyNotLocal('qwen3', local)).toBeUndefined();
  for (const address of ['203.0.113.7', '172.32.0.1', '2001:db8::1', '::ffff:203.0.113.7', 'fe80::1'])
    expect(whyNotLocal('qwen3', [...local, address])).toContain(address);
});
