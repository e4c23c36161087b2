import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { importHermesJobs, jobFaults, pipelineFaults, readJobFile, writeJobFile } from '@agent-cpr/jobs';
import { expect, test } from 'vitest';
import { needSamples } from '../support/programs.ts';
import { scratch, write } from '../support/scratch.ts';

const nowMs = Date.UTC(2027, 0);
const SECRET = 'Zq8fakeSecret4Tests7Kx2Lm9';
const daily = { kind: 'cron', expr: '0 9 * * *', display: 'ignored' };

async function importFrom(file: string) {
  const result = await importHermesJobs(file, { host: 'rune', nowMs });
  expect([
    ...Object.values(result.jobs).flatMap((job) => jobFaults(job, nowMs)),
    ...pipelineFaults(result.jobs),
  ]).toEqual([]);
  expect(readJobFile('out.yaml', writeJobFile(result.jobs), {}).jobs).toEqual(result.jobs);
  return { ...result, said: result.warnings.join('\n') };
}

function homeWith(entries: object[], files: Record<string, string> = {}) {
  const home = join(scratch(), 'profiles/ops');
  const jobs = entries.map((entry, index) => ({
    id: `id${index}`,
    name: `j${index}`,
    prompt: 'Go.',
    schedule: daily,
    ...entry,
  }));
  const all = { 'config.yaml': 'timezone: Asia/Tokyo\n', 'cron/jobs.json': JSON.stringify({ jobs }), ...files };
  for (const [path, text] of Object.entries(all)) write(join(home, path), text);
  return home;
}

test('a job keeps its meaning, and is pinned to its host and home', async () => {
  const entry = {
    schedule: { kind: 'interval', minutes: 90 },
    repeat: { times: 5, completed: 2 },
    script: 'disk.py',
    skill: 'brief',
    enabled_toolsets: ['web'],
    deliver: 'Telegram, discord:#ops,origin',
    origin: { platform: 'telegram', chat_id: 42, thread_id: null },
  };
  const home = homeWith([entry], {
    'scripts/disk.py': '',
    'skills/news/brief/SKILL.md': '',
    '.env': 'HERMES_TIMEZONE=Europe/Oslo',
  });
  const { jobs, hermesIds, warnings } = await importFrom(join(home, 'cron/jobs.json'));
  expect(jobs).toStrictEqual({
    j0: {
      ...{ schedule: 'every 90m', timezone: 'Europe/Oslo', host: 'rune', hermes_home: home, repeat: 3 },
      ...{
        script: 'disk.py',
        script_style: 'hermes',
        prompt: 'Go.',
        agent: 'hermes',
        skills: ['brief'],
        toolsets: ['web'],
      },
      deliver: ['origin', 'discord:#ops'],
      origin: { agent: 'rune', platform: 'telegram', chat: '42' },
    },
  });
  expect(hermesIds).toEqual({ j0: 'id0' });
  expect(warnings).toEqual([expect.stringContaining(`\n  HERMES_HOME=${home} hermes -p ops cron pause id0`)]);
});

test('a paused job stays paused, and a no_agent job loses its prompt', async () => {
  const { jobs, said } = await importFrom(
    homeWith([{ enabled: false, no_agent: true, script: 'gone.sh', model: 'm' }]),
  );
  expect(jobs.j0).toMatchObject({ paused: true, script: 'gone.sh', timezone: 'Asia/Tokyo' });
  expect(jobs.j0).not.toHaveProperty('prompt');
  expect(said).toMatch(/^j0: its script .*gone.sh is missing[^\n]*$/);
});

test('names are made valid and unique, and a valid one is never taken by another job', async () => {
  const names = ['Café report!', 'Cafe-report', 'Cafe-report', '日報', 'all', '__proto__', null];
  const { jobs, said } = await importFrom(homeWith(names.map((name) => ({ name }))));
  expect(Object.keys(jobs)).toEqual([
    'Cafe-report-2',
    'Cafe-report',
    'Cafe-report-3',
    'job-id3',
    'job-id4',
    'job-id5',
    'job-id6',
  ]);
  expect(said.match(/renamed from/g)).toHaveLength(6);
});

test.each([
  [{ schedule: { kind: 'once', run_at: '2026-01-01T09:00:00.229287+01:00' } }, 'in the past'],
  [{ state: 'completed', enabled: false }, 'finished'],
  [{ repeat: { times: 2, completed: 2 } }, 'finished'],
  [{ schedule: { kind: 'interval', minutes: 0 } }, 'never fires'],
  [{ schedule: 'every 5m' }, 'kinds'],
  [{ prompt: `Log in with ${SECRET}` }, 'secrets'],
])('%j is left out, and the rest is imported', async (entry, why) => {
  const { jobs, said } = await importFrom(
    homeWith([entry, { context_from: ['id0'] }], { '.env': `API_KEY=${SECRET}` }),
  );
  expect(Object.keys(jobs)).toEqual(['j1']);
  expect(said).toMatch(new RegExp(`j0: left out.*${why}`));
  expect(said).toContain('j1: its context from id0 is dropped');
  expect(said).not.toContain('pause id0');
});

test.each([
  [{ base_url: `https://me:${SECRET}@models.example/v1` }, 'base_url is not carried over'],
  [{ enabled_toolsets: ['cronjob', 'web'] }, 'cronjob toolset is dropped'],
  [{ deliver: 'origin' }, 'origin but has none'],
  [{ deliver: 'pigeon:7' }, 'cannot deliver to pigeon'],
  [{ prompt: '', skills: ['gone'] }, 'skill gone is not in'],
  [{ script: '../a.py' }, 'is outside'],
  [{ max_turns: 5 }, 'not carried over: max_turns'],
])('%j is imported with a warning', async (entry, warning) => {
  const result = await importFrom(homeWith([entry]));
  expect(result.jobs.j0?.deliver).toEqual(['local']);
  expect(result.said).toContain(warning);
  expect(JSON.stringify(result)).not.toContain(SECRET);
});

test('context ids become names, and a cycle is broken', async () => {
  const { jobs, said } = await importFrom(homeWith([{ context_from: 'id1' }, { context_from: ['id0', 'id1'] }]));
  expect([jobs.j0?.context_from, jobs.j1?.context_from]).toEqual([['j1'], ['j1']]);
  expect(said).toContain('j1: its context from j0 is dropped');
});

test('a bare list with a BOM and a raw line break is read', async () => {
  const text = `\ufeff[\r\n{"id": "a", "name": "a", "prompt": "Say \\"hi\\"\n\tnow", "schedule": ${JSON.stringify(daily)}}, null]`;
  const { jobs } = await importFrom(homeWith([], { 'cron/jobs.json': text }));
  expect(Object.values(jobs).map(({ prompt }) => prompt)).toEqual(['Say "hi"\n\tnow']);
});

test.each([
  ['{"jobs": [', 'not valid JSON'],
  ['{"jobs": {}}', 'cpr cron apply'],
  ['[]', '--hermes-home'],
])('a loose file that holds %s is refused', async (text, why) => {
  const error = await importFrom(write(join(scratch(), 'jobs.json'), text)).catch((thrown) => thrown);
  expect(`${error.message} ${error.nextStep}`).toContain(why);
});

test.for(['0.11', '0.17'])('the jobs that Hermes %s wrote are imported', async (version, context) => {
  const home = scratch();
  cpSync(join(needSamples(context), 'hermes', version), home, { recursive: true });
  const { jobs, said } = await importFrom(home);
  expect(jobs['morning-brief']).toMatchObject({
    schedule: '0 9 * * 1-5',
    timezone: 'Europe/Oslo',
    deliver: ['origin'],
  });
  expect(jobs['weekly-paused']?.paused).toBe(true);
  expect(said.match(/.*left out|not carried over/g)).toEqual(['stretch-once: left out']);
});
