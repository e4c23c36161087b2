import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BadAnswer, proseOf } from '../../../packages/ops/src/docs/answer.ts';
import { briefOfCard, cardBodyOf, parseBrief } from '../../../packages/ops/src/docs/brief.ts';
import { parseMarkdown } from '../../../packages/ops/src/docs/markdown.ts';
import { postFile, slugOf } from '../../../packages/ops/src/docs/post.ts';
import { completion } from './support.ts';

const piece = fc.oneof(
  fc.constantFrom('---', '+++', '# T', 'title: x', '===', '', '```'),
  fc.string({ unit: 'grapheme' }),
);
const markdown = fc.array(piece).map((lines) => lines.join('\n'));

test.each([
  ['---\ntitle: "My NAS"\ntags: [a]\n---\nText', 'My NAS'],
  ['\n--- \nTITLE: My NAS: part 2\n...\nText', 'My NAS: part 2'],
  ['+++\ntitle = "My NAS: 2"\n+++\nText', 'My NAS: 2'],
  ['---\ntitle:\n---\n\n# My NAS #\n\nText', 'My NAS'],
  ['---\n---\nMy NAS\n======\nText', 'My NAS'],
  ['Text', 'my nas'],
])('finds the title of %j', (source, title) => {
  expect(parseBrief('a/my_nas.md', source)).toMatchObject({ title, text: 'Text', isIdea: true });
});

test('reads a brief the same with a byte order mark and CRLF', () => {
  fc.assert(
    fc.property(markdown, (text) => {
      expect(parseBrief('a.md', `\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(parseBrief('a.md', text));
    }),
  );
});

test('gets a brief back from its card', () => {
  fc.assert(
    fc.property(markdown, (text) => {
      const brief = parseBrief('a.md', text);
      expect(briefOfCard({ id: 't_1', title: brief.title, body: cardBodyOf(brief) })).toEqual(brief);
    }),
  );
});

test('makes a plain file name and sound front matter of any title', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme', maxLength: 100 }), (title) => {
      expect(slugOf(title)).toMatch(/^[a-z0-9]+(-[a-z0-9]+)*$/);
      const { fields } = parseMarkdown(postFile({ title, date: '2026-01-02' }, 'Text'));
      expect(Object.fromEntries(fields)).toEqual({ title: title.trim(), date: '2026-01-02' });
    }),
  );
});

test('drops reasoning, in each form, and keeps the prose', () => {
  fc.assert(
    fc.property(fc.lorem(), fc.lorem(), (thought, prose) => {
      for (const content of [
        `<think>\n${thought}\n</think>\n\n${prose}`,
        `${thought}\n</think>\n${prose}`,
        `[THINK]${thought}[/THINK]\`\`\`markdown\n${prose}\n\`\`\``,
        `<|channel|>analysis<|message|>${thought}<|end|><|channel|>final<|message|>${prose}`,
        [
          { type: 'thinking', text: thought },
          { type: 'text', text: prose },
        ],
      ])
        expect(proseOf(completion(content))).toBe(prose);
    }),
  );
  expect(proseOf(completion('Qwen prints `<think>` and `</think>`.'))).toBe('Qwen prints `<think>` and `</think>`.');
});

test.each([
  [null],
  [' \n'],
  ['<think>only</think>'],
  ['<think>no end'],
  ['Half', 'length'],
  ['Half', 'content_filter'],
])('refuses the answer %j', (content, reason = undefined) =>
  expect(() => proseOf(completion(content, reason))).toThrow(BadAnswer),
);
