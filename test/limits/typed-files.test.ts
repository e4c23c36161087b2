import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig, loadWebSettings } from '@agent-cpr/config';
import { parseGateSettings } from '@agent-cpr/gates';
import { parseJob, readJobFile, scheduleOf, writeJobFile } from '@agent-cpr/jobs';
import { loadOpsSettings } from '@agent-cpr/ops';
import { loadBridgeSettings } from '@agent-cpr/peers';
import { formatDuration, MeshError, parseDuration } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { damaged, hostileFiles, hostileText, mutated, runs, valueOrRefusal } from '../support/generated.ts';
import { scratch, write } from '../support/scratch.ts';

/** The manual's own examples are the valid documents, so a key that it gains is tried too. */
function examples(firstKey: RegExp) {
  const pages = readdirSync('docs').filter((name) => name.endsWith('.md'));
  const blocks = pages.flatMap((name) => [
    ...readFileSync(join('docs', name), 'utf8').matchAll(/^```yaml\n([^]*?)^```/gm),
  ]);
  const found = blocks
    .filter(([, text]) => firstKey.test(text))
    .map(([, text]) => parse(text.replace(/\$\{\w+\}/g, 'a'.repeat(32))));
  expect(found).not.toEqual([]);
  return found;
}

/** Holds the property for each input, and that the inputs reach both a value and a refusal. */
async function feed<Input>(inputs: fc.Arbitrary<Input>, count: number, open: (input: Input) => unknown) {
  const kinds = new Set<boolean>();
  for (const input of fc.sample(inputs, runs(count))) {
    const outcome = await valueOrRefusal(() => open(input)).catch((cause) => {
      throw new Error(JSON.stringify(Buffer.isBuffer(input) ? input.toString() : input).slice(0, 2000), { cause });
    });
    kinds.add(outcome instanceof MeshError);
  }
  expect(kinds.size).toBe(2);
}

const yamlFiles = (firstKey: RegExp) =>
  hostileFiles(examples(firstKey), (document) => stringify(document, { indent: 1 }));

test('config.yaml, with its bridge and web blocks', async () => {
  const env = { HOME: scratch(), CPR_HOME: scratch() };
  const files = yamlFiles(/^(name|bridge|targets|dead_man|watch|peers|gateway|orchestrator|web):/);
  await feed(files, 150, async (bytes) => {
    write(join(env.CPR_HOME, 'config.yaml'), bytes);
    const config = await loadConfig({}, env);
    return [await loadBridgeSettings(config), await loadWebSettings(config.paths, env)];
  });
});

test('.env, and the variables that the config takes from it', async () => {
  const env = { HOME: scratch(), CPR_HOME: scratch() };
  const load = (config: string, dotenv: string | Buffer) => {
    write(join(env.CPR_HOME, 'config.yaml'), config);
    write(join(env.CPR_HOME, '.env'), dotenv);
    return loadConfig({}, env);
  };
  const config = 'name: ${NAME}\nnats:\n  servers: ${URL}\n  token: ${TOKEN}\n';
  await feed(damaged('NAME=rune\nexport URL="nats://127.0.0.1:1"\nTOKEN=\'a b\' # c\n'), 100, (bytes) =>
    load(config, bytes),
  );
  for (const name of ['constructor', '__proto__', 'toString'])
    await expect(load(`nats:\n  token: \${${name}}`, '')).rejects.toThrow(`\${${name}} is not set`);
});

test("a gate's settings", () =>
  feed(yamlFiles(/^kind: issues/), 150, (bytes) => parseGateSettings('a', '/a.yaml', bytes.toString(), '/state')));

test('ops.yaml', async () => {
  const env = { HOME: scratch(), CPR_HOME: scratch() };
  const config = await loadConfig({}, env);
  await feed(yamlFiles(/^(facts|forge|digest|docs|kubernetes|gates):/), 100, (bytes) =>
    loadOpsSettings(config, write(join(env.HOME, 'ops.yaml'), bytes), env),
  );
});

test('a job file, teams included; what is accepted can be written and read back', () =>
  feed(yamlFiles(/^jobs:/), 100, (bytes) => {
    const { jobs } = readJobFile('jobs.yaml', bytes.toString(), {});
    expect(readJobFile('again.yaml', writeJobFile(jobs), {}).jobs).toEqual(jobs);
  }));

test('a merge of something that is no block names its line, or the pasted space that caused it', () => {
  const read = (first: string) => () => readJobFile('j', `${first}\njobs:\n  a: { <<: *b }`, {});
  expect(read('x-b: &b 1')).toThrow('j:3: a << merges');
  expect(read('x-b:\u00a0 : &b 1')).toThrow('j:1: this line has a no-break space');
});

test('a job from flags or a tool', () =>
  feed(mutated(...examples(/^jobs:/).flatMap(({ jobs }) => Object.values(jobs))), 150, (job) => parseJob('a', job)));

const field = fc.constantFrom(
  ...'* * * * 0 1 2 29 30 31 60 L ? 5L 1#5 1#9 L-3 15W */0 */7 5-1 1- , feb mon 1e1 -1 */99999999999'.split(' '),
);
const word = fc.constantFrom(
  ...'every in at once on day monday weekdays 9am 13pm 25:00 0s 1s 5m 3660d 3661d 1e9h and , @daily @reboot 9999-12-31T23:59 0000-01-01 2031-02-29 +99:99'.split(
    ' ',
  ),
);
const schedules = fc.oneof(
  fc.array(field, { minLength: 5, maxLength: 6 }).map((fields) => fields.join(' ')),
  fc
    .array(fc.oneof({ weight: 6, arbitrary: word }, hostileText), { minLength: 1, maxLength: 3 })
    .map((words) => words.join(' ')),
);
const zones = fc.oneof(
  { weight: 9, arbitrary: fc.constantFrom(undefined, 'Pacific/Kiritimati', 'Australia/Lord_Howe') },
  hostileText,
);

test('a schedule is refused, or has words and slots that move forward', () =>
  feed(fc.record({ schedule: schedules, timezone: zones }), 200, (job) => {
    const nowMs = Date.UTC(2030, 0);
    const schedule = scheduleOf(parseJob('a', { ...job, script: 'true' }), nowMs)!;
    expect(schedule.inWords).not.toMatch(/undefined|NaN|null/);
    if (!schedule.isOneShot) expect(schedule.next(nowMs)).toBeGreaterThan(nowMs);
  }));

test.each(['0 0 30 2 *', '0 0 31 4,6,9,11 *', '2031-02-29', 'every 0s'])('%s never fires, and is refused', (schedule) =>
  expect(() => scheduleOf({ schedule }, 0)).toThrow('never fires'),
);

test('a duration is at most a year, or is none', () => {
  const durations = fc.tuple(fc.oneof(hostileText, fc.nat(400).map(String)), fc.constantFrom('', 'ms', 'd', ' H'));
  fc.assert(
    fc.property(durations, ([count, unit]) => {
      const ms = parseDuration(count + unit) ?? 0;
      expect(Number.isInteger(ms) && ms >= 0 && ms <= 366 * 86_400_000).toBe(true);
      expect(formatDuration(ms)).toMatch(/^\d/);
    }),
    runs(300),
  );
  expect([parseDuration('366d'), parseDuration('366.001d')]).toEqual([366 * 86_400_000, undefined]);
});
