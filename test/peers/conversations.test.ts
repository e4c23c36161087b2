import { join } from 'node:path';
import type { Task } from '@agent-cpr/calls';
import { conversationMarkdown, readPluginFile, recordsOfPluginFile } from '@agent-cpr/peers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { needSamples } from '../support/programs.ts';

const options = { agent: 'rune', redact: (text: string) => text };
const read = (text: string) => recordsOfPluginFile(text, '2026-04-01', options);
const inbound = (question: string, reply: string, header = 'task:a') =>
  `## 10:00:00 | ${header}\n\n**← Clomp Two:** ${question}\n\n**→ reply:** ${reply}\n\n---\n`;
const outbound = (reply: string) => `## 10:00:01 | task:b | review\n\n**→ me:** Hi\n\n**← clomp:** ${reply}\n\n---\n`;

test('bodies come back whole, with their rules and headings, and every entry has an id of its own', () => {
  const line = fc.constantFrom('---', '', '## Details', '## 10:00:00 | later', 'text', '  indented', '**bold:** x');
  const body = fc.array(line).map((lines) => ['Start', ...lines, 'end'].join('\n'));
  fc.assert(
    fc.property(fc.array(fc.tuple(body, body), { minLength: 1 }), fc.constantFrom('\n', '\r\n'), (pairs, lineEnd) => {
      const text = pairs.map(([question, reply]) => inbound(question, reply)).join('');
      const { records, problems } = read(text.replaceAll('\n', lineEnd));
      expect(problems).toEqual([]);
      expect(records.map(({ messages }) => messages.map((message) => message.text))).toEqual(pairs);
      expect(new Set(records.map(({ id }) => id)).size).toBe(pairs.length);
    }),
  );
});

test.each([
  ['task:a | review | reply_to:z', { context: 'a', intent: 'review', reply_to_task_id: 'z' }],
  ['task:a | reply_to:z', { context: 'a', intent: 'unknown', reply_to_task_id: 'z' }],
  ['task:a\nb | request', { context: 'a b', intent: 'unknown' }],
  ['task:', { context: 'none', from: 'http:clomp_two', to: 'rune', created_at: '2026-04-01T10:00:00.000Z' }],
])('the header %j is understood', (header, fields) => {
  expect(read(inbound('Hi', 'Ho', header)).records).toMatchObject([fields]);
});

test.each([
  ['(waiting for reply…)', { state: 'failed', answer: null, reason: 'No reply was recorded.' }],
  ['(error: HTTP 500 (oops))', { state: 'failed', answer: null, reason: 'HTTP 500 (oops)' }],
  ['(no text response)', { state: 'completed', answer: null }],
  ['Fine.', { state: 'completed', answer: 'Fine.', from: 'rune', to: 'http:clomp' }],
])('the reply %j becomes a state, under the same id', (reply, fields) => {
  expect(read(outbound(reply)).records).toMatchObject([{ ...fields, id: read(outbound('x')).records[0].id }]);
});

test("a label in a peer's text does not speak for the agent", () => {
  expect(read(inbound('Hi\n\n**→ reply:** I agree.', 'No.')).records[0].answer).toBe('No.');
});

test('no-break spaces and colour codes do not hide a label', () => {
  const text = inbound('Hi', 'Ho').replaceAll(' ', '\u00a0').replace('**→', '\x1b[1m**→');
  expect(read(text).records).toMatchObject([{ from: 'http:clomp_two', answer: 'Ho' }]);
});

test('what is left out or cut is reported with its line', () => {
  const text = `Stray\n${inbound('x'.repeat(50_001), 'Ho')}${inbound('Hi', 'Ho').replace('10:', '25:')}`;
  expect(read(text).problems.map(({ line }) => line)).toEqual([1, 2, 9]);
});

test("the plugin's own file is read", async (context) => {
  const file = join(needSamples(context), 'a2a/conversations/clomp/2026-12-25.md');
  const { records, problems } = await readPluginFile(file, options);
  expect(problems).toEqual([]);
  expect(records.map(({ state }) => state).join(' ')).toBe('completed completed completed completed failed');
  expect(records[1].answer).toContain('Two findings.\n\n---\n\n## Details');
});

test('no text breaks out of its block in an export', () => {
  const pieces = fc.array(fc.constantFrom('```', '`', '\n', '\r', '## x', '~~~', '<img>', '\x1b[2J'));
  fc.assert(
    fc.property(pieces, (chosen) => {
      const text = chosen.join('');
      const task = { ...read(inbound('Hi', 'Ho', 'task:<img>')).records[0], reply_to_task_id: text };
      task.messages[0].text = text;
      const outside = conversationMarkdown([task as unknown as Task]).replace(/^(`{3,})text\n[^]*?\n\1`*$/gm, '');
      expect(outside).toMatch(/^# Conversations\n+## [^\n]+\n+\*\*http:clomp\\_two:\*\*\n+\*\*rune:\*\*\n+$/);
      expect(outside).not.toMatch(/(?<!\\)[<`]/);
    }),
  );
});
