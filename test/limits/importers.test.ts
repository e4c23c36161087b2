import { join } from 'node:path';
import { jobSchema } from '@agent-cpr/calls';
import { importHermesJobs, readRotationState } from '@agent-cpr/jobs';
import { readPluginFile, recordsOfPluginFile } from '@agent-cpr/peers';
import { MeshError } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { damaged, expectClear, hostileBytes, runs, valueOrRefusal } from '../support/generated.ts';
import { scratch, write } from '../support/scratch.ts';
import { allInputs, feed, NOT_FILES, putInPlaceOf } from './inputs.ts';

const OPTIONS = { agent: 'rune', redact: String };

test('any jobs.json of Hermes gives valid jobs and short warnings, or is refused', async () => {
  const home = scratch();
  const job = {
    ...{ id: 'a1', name: 'news', prompt: 'Read it.', script: 'a.sh', skills: ['x'], context_from: ['a1'] },
    ...{ schedule: { kind: 'cron', expr: '0 9 * * *' }, repeat: { times: 3, completed: 1 }, deliver: 'origin' },
    origin: { platform: 'telegram', chat_id: '1' },
  };
  const timed = [
    { schedule: { kind: 'interval', minutes: 5 } },
    { schedule: { kind: 'once', run_at: '2999-01-01T00:00' } },
  ];
  await feed(allInputs([{ jobs: [job] }, timed], 60), async (bytes) => {
    write(join(home, 'cron/jobs.json'), bytes);
    const imported = await valueOrRefusal(() => importHermesJobs(home, { host: 'rune' }));
    if (imported instanceof MeshError) return;
    imported.warnings.forEach(expectClear);
    for (const one of Object.values(imported.jobs)) jobSchema.parse(one);
  });
});

test("any rotation's state file gives a place and short warnings, or is refused", async () => {
  const session = { project_path: '/p/a', builder_pid: 7, test_cmd: 'make' };
  await feed(
    allInputs([{ projects: ['a', { name: 'b' }], current_idx: 1, use_claude: true, session }], 300),
    async (bytes) => {
      const state = await valueOrRefusal(() => readRotationState('state.json', String(bytes)));
      if (!(state instanceof MeshError)) state.warnings.forEach(expectClear);
    },
  );
});

test('any conversation file of the plugin gives records and short problems', async () => {
  const entry = '## 10:00:00 | task:t1 | question | reply_to:t0\n**← ann:** Hi\n\n**→ reply:** Hello\n\n---\n';
  await feed(fc.sample(fc.oneof(damaged(entry + entry), hostileBytes), runs(300)), (bytes) => {
    const { records, problems } = recordsOfPluginFile(String(bytes), '2026-01-01', OPTIONS);
    expect(records.length + problems.length > 0 || String(bytes).startsWith('# ')).toBe(true);
    for (const { message } of problems) expectClear(message);
  });
});

test.each(NOT_FILES)('%s in place of a file to import is refused', async (what) => {
  const home = scratch();
  putInPlaceOf(join(home, 'cron/jobs.json'), what);
  expect(await valueOrRefusal(() => importHermesJobs(home, { host: 'rune' }))).toBeInstanceOf(MeshError);
  expect((await readPluginFile(putInPlaceOf(join(home, '2026-01-01.md'), what), OPTIONS)).problems).toHaveLength(1);
});
