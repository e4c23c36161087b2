import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRedactor } from '@agent-cpr/redact';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';

function sentencesIn(file: string) {
  const texts: string[] = [];
  const visit = (node: ts.Node) => {
    if (ts.isStringLiteralLike(node)) texts.push(node.text);
    if (ts.isTemplateExpression(node))
      texts.push([node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join('${X}'));
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(file, readFileSync(file, 'utf8'), ts.ScriptTarget.Latest));
  return texts.filter((text) => text.split(' ').length > 4);
}

test('no placeholder in our own messages is taken for a secret', () => {
  const sentences = ['packages', 'services']
    .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((name) => `${top}/${name}`))
    // A practice home holds fake secrets on purpose.
    .filter((path) => path.endsWith('.ts') && !path.startsWith('services/practice/'))
    .flatMap((path) => sentencesIn(join(ROOT, path)));
  const redactor = createRedactor([]);
  expect(sentences.length).toBeGreaterThan(1000);
  expect(sentences.filter((text) => redactor.text(text) !== text)).toEqual([]);
});
