import { expect, test } from 'vitest';
import { aliasBomb, runCapped } from '../support/generated.ts';

/** Runs each expression under the caps, and holds its outcome to the words beside it. `true` is for one that is taken. */
async function expectOutcomes(preamble: string, rows: [expression: string, words: string | true][], caps = {}) {
  const cases = rows.map(
    ([expression]) => `${JSON.stringify(expression.slice(0, 150))}: async () => !!(await ${expression})`,
  );
  const outcomes = Object.values(await runCapped(`${preamble}\nconst cases = { ${cases.join(',\n')} };`, caps));
  expect(outcomes).toEqual(
    rows.map(([, words]) => (words === true ? { value: true } : { refusal: expect.stringContaining(words) })),
  );
  expect(outcomes.filter(({ refusal = '' }) => refusal.length > 5000)).toEqual([]);
}

const TOOLS = `
import { writeFileSync } from 'node:fs';
const KiB = 1024, MiB = KiB * KiB;
const file = (name, text) => (writeFileSync(name, text), name);
const nested = (depth, open = '[', close = ']') => open.repeat(depth) + 1 + close.repeat(depth);
const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n) + '\\n').join('');
const bomb = ${JSON.stringify(aliasBomb(25))};
const mergeBomb = 'a0: &a0 {}\\n' + lines(25, (n) => \`a\${n + 1}: &a\${n + 1} {<<: [\${Array(9).fill('*a' + n)}]}\`);`;

test('a config is read up to its limits, and what is past them or built to explode is refused', () =>
  expectOutcomes(
    `${TOOLS} import { loadConfig } from '@agent-cpr/config';
    const load = (text, env = '') => (file('.env', env), loadConfig({ config: file('config.yaml', text) }));`,
    [
      [`load('#'.repeat(256 * KiB))`, true],
      [`load('#'.repeat(256 * KiB + 1))`, 'over 256 KiB'],
      [`load('name: a', '#'.repeat(256 * KiB + 1))`, 'over 256 KiB'],
      [`load('name: a', ' \\n'.repeat(128 * KiB))`, true],
      [`load('name: a', 'A="' + '\\\\"'.repeat(100 * KiB))`, true],
      [`load('web: ' + nested(31))`, true],
      [`load('web: ' + nested(34))`, 'deeper than 32'],
      [`load(nested(100 * KiB))`, 'deeper than 32'],
      [`load(bomb)`, 'stand for too much'],
      [`load(bomb.replace('[x]', '[]'))`, 'stand for too much'],
      [`load(mergeBomb)`, 'stand for too much'],
      [`load('web: &a {a: *a}')`, 'no anchor before it'],
      [`load('web:\\n- &a0 1\\n' + lines(100, (n) => \`- &a\${n + 1} [*a\${n}]\`))`, 'deeper than 32'],
      [`load('web:\\n' + lines(7000, (n) => \`- &a\${n} 1\\n- &b\${n} [*a\${n}]\\n- *b\${n}\`))`, true],
      [`load('web: ' + nested(30, '{"a": 1, ', '}'))`, 'where a key should'],
      [`load('name: ' + '\${A}'.repeat(50_000), 'A=' + 'a'.repeat(200 * KiB))`, 'over 1 MiB'],
      [`load('alerts: ' + '.,'.repeat(130_000))`, 'config.yaml:1:'],
      [`load('allow: { __proto__: all }')`, 'cannot be a name'],
    ],
  ));

test('a job file is read up to its limits, and what is past them or built to explode is refused', () =>
  expectOutcomes(
    `${TOOLS} import { readJobFile } from '@agent-cpr/jobs';
    const read = (text) => readJobFile('jobs.yaml', text, {});
    const job = (more) => read('jobs:\\n a: {schedule: every 1h, ' + more + '}\\n');
    const copies = (count, fields) => read('x-a: &a {schedule: every 1h, ' + fields + '}\\njobs:\\n' + lines(count, (n) => \` j\${n}: *a\`));`,
    [
      [`read('jobs:\\n#'.padEnd(16 * MiB, 'a'))`, true],
      [`read('jobs:\\n#'.padEnd(16 * MiB + 1, 'a'))`, 'over 16 MiB'],
      [`job('script: ' + 'a'.repeat(64 * KiB - 100))`, true],
      [`job('script: ' + 'a'.repeat(64 * KiB))`, 'over 64 KiB'],
      [`job('script: a, budget: {usd_per_day: ' + '1'.repeat(MiB) + 'x}')`, 'usd_per_day'],
      [`job('script: a, skills: "' + 'a,'.repeat(MiB) + '"')`, 'skills'],
      [`copies(20_001, 'script: a')`, 'over 20000 jobs'],
      [`copies(19_000, 'script: ' + 'a'.repeat(60 * KiB))`, 'stand for too much'],
      [`read(bomb.replaceAll(/^a/gm, 'x-') + '\\njobs: {a: {env: *a25}}')`, 'stand for too much'],
      [`read(mergeBomb)`, 'stand for too much'],
      [`read('jobs: [' + '0,'.repeat(8 * MiB - 9) + ']')`, 'too many'],
    ],
  ));

test('a body with millions of faults is refused in little memory', () =>
  expectOutcomes(
    `${TOOLS} import { readMesh } from '@agent-cpr/config';
    import { readParams } from './services/orchestrator/src/calls/params.ts';
    import { readInvitation } from './packages/setup/src/mesh/invitation.ts';
    import { backupRecords } from './packages/client/src/cron/backup-format.ts';
    const crowd = (key, item, bytes) => \`{"\${key}":[\${(item + ',').repeat(bytes / (item.length + 1) - 9)}\${item}]}\`;
    const record = JSON.stringify({ from: 'a', to: 'b', context: 'c', state: 'failed', intent: 'review', expected_action: 'reply' });
    const call = (verb, text) => readParams(verb, Buffer.from(text));`,
    [
      [
        `call('record-tasks', '{"tasks":[' + record.slice(0, -1) + ',' + crowd('messages', '{}', 899 * KiB).slice(1) + ']}')`,
        'messages.0.id',
      ],
      [
        `call('apply', '{"jobs":{"a":{"env":{' + lines(90_000, (n) => \`"\${n}":0,\`).replaceAll('\\n', '') + '"a":0}}}}')`,
        'jobs.a.env',
      ],
      [`readMesh(file('mesh.json', crowd('identities', '{}', 4 * MiB)))`, 'damaged'],
      [`readInvitation(file('invite', crowd('members', '{}', 4 * MiB)))`, 'damaged'],
      [`readInvitation(file('invite', nested(2 * MiB)))`, 'over 4096 KiB'],
      [`backupRecords({ file: '/dev/zero' }).next()`, 'a line over 4 MiB'],
    ],
  ));
