import { readFileSync } from 'node:fs';
import { jobSchema } from '@agent-cpr/calls';
import { parseJob, readJobFile, writeJobFile } from '@agent-cpr/jobs';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const FILE = `jobs:
  watch:
    schedule: every 5m
    script: df -h \${DISK}
    deliver: [phone, local]
    retries: 2
`;
const JOBS = { watch: { schedule: 'every 5m', script: 'df -h ${DISK}', deliver: ['phone', 'local'], retries: 2 } };
const read = (text: string, env = {}) => readJobFile('jobs.yaml', text, env);
const plus = (...lines: string[]) => FILE + lines.map((line) => `    ${line}\n`).join('');

test.each([
  ['plain YAML', FILE],
  ['a BOM and CRLF', `\ufeff${FILE.replaceAll('\n', '\r\n')}`],
  ['other letter case', FILE.replace(/jobs|schedule|deliver|local/g, (word) => word.toUpperCase())],
  ['empty keys', plus('host:', 'timezone: ""', 'budget:', 'skills:')],
  ['a list without brackets', FILE.replace(/[[\]]/g, '')],
  ['JSON indented with tabs', JSON.stringify({ jobs: JOBS }, null, '\t')],
  ['shared defaults', `x-usual: &usual {retries: 2}\n${FILE.replace('retries: 2', '<<: *usual')}`],
])('a file with %s reads the same', (_, text) => expect(read(text)).toStrictEqual({ jobs: JOBS, warnings: [] }));

test('values keep the text that was typed, and variables are filled in', () => {
  const text = plus(
    'origin: {agent: rune, platform: Telegram, chat: 0123}',
    'timeout: 1h 30m',
    'workdir: ${ROOT}/$${X}',
    'env: [A=b=c]',
  );
  expect(read(text, { ROOT: '/srv', DISK: 'no' }).jobs.watch).toEqual({
    ...JOBS.watch,
    origin: { agent: 'rune', platform: 'telegram', chat: '0123' },
    timeout: '90m',
    workdir: '/srv/${X}',
    env: { A: 'b=c' },
  });
});

test.each([
  [FILE.replace('schedule', 'cron'), /:3: .*Did you mean schedule\?/],
  [FILE.replace('every 5m', '*/5 * * * *'), /:3: .*needs quotes/],
  [FILE.replace('every 5m', '@daily'), /:3: .*needs quotes/],
  [FILE.replace('every 5m', '5m'), /:3: .*"in 5m".*"every 5m"/],
  [FILE.replace(/script.*/, ''), /:2: .*neither a script nor a prompt/],
  [plus('timout: 5m'), /:7: .*Did you mean timeout\?/],
  [plus('timeout: 300'), /:7: .*a number and a unit/],
  [plus('Team: {}'), /:7: .*team.projects must name the folder/],
  [plus('model: small'), /:7: .*no prompt/],
  [plus('prompt: Go.', 'agent: claud'), /:8: .*Did you mean claude\?/],
  [plus('host: ${WHERE}'), /:7: .*\$\{WHERE\}, which is not set/],
  [plus('origin: {agent: rune, platform: slack}'), /:7: .*origin.chat must be given/],
  [FILE.replace('every 5m', `${'1,'.repeat(100)}2 * * * *`), /:3: .*schedule must have at most 200 characters/],
  [plus('prompt: Go.', `skills: ${'a,'.repeat(51)}`), /:8: .*skills must have at most 50 items/],
  [plus(`prompt: ${'x'.repeat(70_000)}`), /:2: .*over 64 KiB/],
  [FILE + FILE.replace('jobs:\n', ''), /:7: .*given twice/],
  [FILE.replace('watch', 'disk watch'), /:2: .*must be a name/],
  [`${FILE}  empty:\n`, /:7: .*neither a script/],
  [`${plus('overlap: never')}  other: {script: date}\n`, /:7: .*skip, queue, replace.*\n.*:8: .*neither a schedule/],
  ['', /no jobs block/],
  ['jobs:\n  - name: a\n', /not a list/],
  ['{"jobs": [{"schedule": {"kind": "cron"}}], "updated_at": "x"}', /cpr cron import/],
])('a fault is named with its line (%#)', (text, fault) => expect(() => read(text)).toThrow(fault));

test.each([
  ['prompt: Look at ticket #12', /:7: .*from # on/],
  ['workdir: ~', /:7: .*"~"/],
  ['env: {API_TOKEN: Zq8fakeToken4Tests7Kx2Lm9}', /seems to hold a secret/],
])('"%s" gets a warning', (line, warning) =>
  expect(read(plus(line)).warnings).toEqual([expect.stringMatching(warning)]),
);

test('flags and tool arguments are read as a file is', () => {
  const typed = {
    ...JOBS.watch,
    deliver: 'phone, Local',
    catchUp: 'ALL',
    paused: true,
    budget: { usd_per_day: 0.5 },
    other: undefined,
  };
  expect(parseJob('watch', typed)).toStrictEqual({
    ...JOBS.watch,
    catch_up: 'all',
    paused: true,
    budget: { usd_per_day: 0.5 },
  });
  expect(() => parseJob('watch', { ...typed, retries: 11 })).toThrow(
    'watch: retries must be a whole number from 0 to 10.',
  );
  expect(() => parseJob('a.b', typed)).toThrow("A job's name is");
});

test('what is written reads back the same', () => {
  const piece = fc.constantFrom(
    ...'a|null|0123|~|true| |\n|\r\n|\t|#|: |"|\'|\\|$|${A}|${A:-b}|*|- |é😀|\0|\u00a0|\ufeff|---'.split('|'),
  );
  const anyText = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(''));
  const text = anyText.filter((value) => value.trim() !== '');
  const word = text.map((value) => value.trim());
  const name = fc.constantFrom('a', 'B', 'null', '007', '1e3', 'true', 'env', 'script', '-');
  const job = fc.record(
    {
      schedule: fc.constantFrom('*/5 * * * *', '@daily', 'every day at 9:00', 'every 5m'),
      prompt: text,
      script: text,
      workdir: text,
      agent: fc.oneof(fc.constant('pi'), fc.record({ command: text })),
      skills: fc.array(word, { maxLength: 2 }),
      env: fc.dictionary(fc.constantFrom('A', 'script', 'null'), anyText),
      origin: fc.record({ agent: name, platform: fc.constant('slack'), chat: word }),
      context_from: fc.array(name, { maxLength: 2 }),
      budget: fc.record({ usd_per_day: fc.double({ min: 0, max: 1e6, noNaN: true }) }),
      repeat: fc.nat(9),
      paused: fc.boolean(),
    },
    { requiredKeys: ['schedule', 'prompt'] },
  );
  fc.assert(
    fc.property(fc.dictionary(name, job, { maxKeys: 3 }), (jobs) => {
      expect(read(writeJobFile(jobs as never)).jobs).toEqual(jobs);
    }),
    { numRuns: 200, examples: [[{ a: { schedule: '@daily', prompt: ' \n a\n ', env: { A: ' \n' } } }]] },
  );
});

test('the manual has every field', () => {
  const manual = readFileSync(new URL('../../docs/jobs.md', import.meta.url), 'utf8');
  expect(Object.keys(jobSchema.shape).filter((key) => !manual.includes(`| \`${key}\``))).toEqual([]);
});
