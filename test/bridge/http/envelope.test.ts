import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseEnvelope } from '../../../services/bridge/src/http/envelope.ts';
import { MinuteCounter } from '@agent-cpr/http';

const envelope = (more: object) =>
  JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'GetTask', params: { id: 'a' }, ...more });
const sending = (parts: unknown, metadata?: unknown) =>
  envelope({ method: 'message/send', params: { message: { parts, metadata } } });

test.for([
  ['no body', '', -32700],
  ['cut JSON', '{"jsonrpc":', -32700],
  ['a batch', `[${envelope({})}]`, -32600],
  ['null', 'null', -32600],
  ['another JSON-RPC', envelope({ jsonrpc: '1.0' }), -32600],
  ['an object as id', envelope({ id: {} }), -32600],
  ['no method', envelope({ method: undefined }), -32600],
  ['deep nesting', envelope({ more: 0 }).replace(':0', `:${'['.repeat(50_000)}${']'.repeat(50_000)}`), -32600],
  ['an unknown method', envelope({ method: 'constructor' }), -32601],
  ['a list as params', envelope({ params: [] }), -32602],
  ['a negative history length', envelope({ params: { id: 'a', historyLength: -1 } }), -32602],
  ['no parts', sending([]), -32602],
  ['a null part', sending([null]), -32602],
  ['a file part with no file', sending([{ kind: 'file' }]), -32602],
  ['large metadata', sending([{ text: 'a' }], { a: 'x'.repeat(20_000) }), -32602],
] as const)('%s gets its error code', ([, body, code]) => {
  expect(parseEnvelope(body)).toMatchObject({ error: { code } });
});

test('the method gives the dialect, and only an unknown version is refused', () => {
  for (const version of [undefined, '', '1.0', '1.0.3', '0.3.0'])
    expect(parseEnvelope(`\uFEFF${envelope({})}`, version)).toMatchObject({ dialect: '1.0' });
  expect(parseEnvelope(envelope({}), '9.9')).toMatchObject({ id: 1, error: { code: -32009 } });
  expect(parseEnvelope(sending([{ text: 'a' }], null))).toMatchObject({ dialect: '0.3' });
});

test('any body gives a request or a standard error, with its own id or none', () => {
  const any = fc.jsonValue({ maxDepth: 3 });
  const method = fc.constantFrom('SendMessage', 'tasks/send', 'tasks/get', 'ListTasks', '__proto__', 'toString');
  const params = fc.oneof(any, fc.record({ id: any, message: fc.record({ parts: fc.array(any), metadata: any }) }));
  const near = fc.record({
    jsonrpc: fc.constant('2.0'),
    id: fc.oneof(fc.nat(), any),
    method: fc.oneof(method, any),
    params,
  });
  fc.assert(
    fc.property(
      fc.oneof(
        fc.string(),
        fc.json(),
        near.map((body) => JSON.stringify(body)),
      ),
      (body) => {
        const parsed = parseEnvelope(body);
        if (parsed.id !== null) expect(parsed.id).toBe(JSON.parse(body).id);
        if ('error' in parsed) expect([-32700, -32600, -32601, -32602]).toContain(parsed.error.code);
        else expect(JSON.parse(body)).toMatchObject({ jsonrpc: '2.0', method: parsed.method });
      },
    ),
    { numRuns: 500 },
  );
});

test('a counter has room again once the time that it named has passed', () => {
  const counter = new MinuteCounter(2);
  const waits = [0, 10_000, 20_000, 60_000, 60_001].map((nowMs) => counter.take('ann', nowMs));
  expect(waits).toEqual([0, 0, 40, 0, 10]);
  expect(counter.take('bob', 60_001)).toBe(0);
});
