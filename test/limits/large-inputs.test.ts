import { expect, test } from 'vitest';
import { runCapped } from '../support/generated.ts';

const EXPECTED = {
  'config.yaml: over its limit': /over 1024 KiB/,
  'config.yaml: at its limit': /sound/,
  'config.yaml: brackets': /deeper than 40 levels/,
  'config.yaml: commas': /over 50000 values/,
  'config.yaml: bad escapes': /not valid YAML/,
  'config.yaml: references': /sound/,
  '.env: references': /sound/,
  '.env: an open quote': /sound/,
  'state file: quotes': /names no project/,
  'conversation: line ends': /over 1000000 lines/,
  'A2A: parts': /Invalid message.parts/,
  'facts: rows': /wrong shape/,
  'scan: rows': /at results.0/,
  'Graylog: rows': /not Graylog's table/,
  'forge: rows': /not as Gitea/,
  'forge: over its limit': /more than 32 MiB/,
  'manifest: keys': /^1$/,
  'manifest: a repeated key': /^0$/,
  'manifest: commas': /^0$/,
  'manifest: aliases': /^0$/,
  'manifest: merges': /^0$/,
  'Markdown: aliases': /^0$/,
  'Markdown: an open block': /^0$/,
  'opencode: a log line': /false/,
};

test('the costliest inputs end in a value or a refusal, under a cap on memory and time', async () => {
  const outcomes = await runCapped(`import { cases } from './test/limits/large-inputs.ts';`, { cpuSeconds: 25 });
  expect(Object.keys(outcomes)).toEqual(Object.keys(EXPECTED));
  for (const [name, words] of Object.entries(EXPECTED))
    expect(outcomes[name].refusal ?? JSON.stringify(outcomes[name].value), name).toMatch(words);
}, 240_000);
