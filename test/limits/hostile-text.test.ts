import { expect, test } from 'vitest';
import { runCapped } from '../support/generated.ts';

// Linear work on these takes a few seconds in all. One quadratic pattern takes longer than the cap on one text.
test('redaction, screening and the checks for secrets get through hostile text under a cap on processor time', async () => {
  const outcomes = await runCapped(
    `import { hostileTexts, READERS } from './scripts/bench/hostile-texts.ts';
    const cases = {};
    for (const [name, read] of Object.entries(READERS))
      for (const text of hostileTexts(150_000)) cases[name + JSON.stringify(text.slice(0, 40))] = () => void read(text);
    cases.found = () => READERS.redaction(hostileTexts(5000).join('\\n') + '\\nand hunter2x9').slice(-14);`,
    { cpuSeconds: 15 },
  );
  expect(outcomes.found).toEqual({ value: 'and [redacted]' });
});
