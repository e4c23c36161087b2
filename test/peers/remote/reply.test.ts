import fc from 'fast-check';
import { expect, test } from 'vitest';
import { offeredRoute } from '../../../packages/peers/src/remote/card.ts';
import { readReply } from '../../../packages/peers/src/remote/reply.ts';

const holding = (...parts: object[]) => ({ parts });

test("the plugin's placeholder is no answer", () => {
  const reply = readReply({ id: 't', status: { state: 'working' }, artifacts: [holding({ text: '(processing)' })] });
  expect(reply).toMatchObject({ id: 't', state: 'working', text: '' });
});

test('data is shown as JSON, and a file by its name', () => {
  const artifacts = [holding({ data: { full: 92 } }, { file: { name: 'a.txt', bytes: 'AA==' } }, { raw: 'AA==' })];
  const { text } = readReply({ status: { state: 'TASK_STATE_COMPLETED' }, artifacts });
  expect(text).toBe('{"full":92}\n[file: a.txt]\n[file: unnamed]');
});

test('no JSON makes the readers of replies and cards throw', () => {
  const any = fc.jsonValue({ maxDepth: 3 });
  const status = fc.record({ state: fc.oneof(any, fc.constant('completed')), message: fc.record({ parts: any }) });
  const fields = { status, artifacts: any, history: any, supportedInterfaces: any, protocolVersion: any, url: any };
  fc.assert(
    fc.property(fc.record(fields), (json) => {
      expect([typeof readReply(json).text, typeof offeredRoute(json).endpoint]).toEqual(['string', 'string']);
    }),
  );
});
