import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jobMesh } from '../support/jobs.ts';
import { eventually, write } from '../support/scratch.ts';
import { bot } from './bot.ts';

const refused = (code: string) => ({ isError: true, error: { code } });
const entry = (minute: number, platform: string, chat_id: string, thread_id: number | null = null) => ({
  updated_at: `2027-01-01T10:0${minute}:00.000001`,
  origin: { platform, chat_id, thread_id },
});

test('an agent makes, edits, runs and removes its own jobs, with its chat as their origin', async () => {
  const mesh = await jobMesh({ config: { allow: { operator: 'all', rune: ['own-jobs'] } } });
  const { user, store } = mesh;
  const chats = (routing: object) => write(join(user.home, '.hermes/sessions/sessions.json'), JSON.stringify(routing));
  chats({ a: entry(1, 'telegram', '11'), b: entry(2, 'telegram', '22', 7), c: entry(3, 'local', 'cli'), d: 'odd' });
  const { call, tools } = await bot(user, store.urls[0]);
  const readOnly = tools.filter(({ name, annotations }) => name.startsWith('cron-') && annotations?.readOnlyHint);
  expect(readOnly.map(({ name }) => name)).toEqual(['cron-list', 'cron-show', 'cron-runs', 'cron-output']);

  const origin = { agent: 'rune', platform: 'telegram', chat: '22', thread: '7' };
  const job = 'water';
  expect(await call('cron-save', { job, schedule: '0 9 1 1 *', script: 'echo drink', retries: 2 })).toMatchObject({
    change: 'added',
    origin,
    deliver: ['origin'],
    in_words: expect.stringContaining('UTC'),
  });
  chats({ a: entry(9, 'telegram', '11') });
  await call('cron-pause', { job });
  expect(await call('cron-save', { job, deliver: ['local'], unset: ['retries'] })).toMatchObject({ origin });
  expect((await mesh.call('show', { job })).spec).toEqual({
    schedule: '0 9 1 1 *',
    script: 'echo drink',
    host: 'rune',
    deliver: ['local'],
    origin,
    paused: true,
  });
  expect(await call('cron-save', { job, origin: { platform: 'Discord', chat: 5 } })).toMatchObject({
    origin: { agent: 'rune', platform: 'discord', chat: '5' },
  });

  expect(await call('cron-resume', { job })).toMatchObject({ job: { state: 'scheduled' } });
  await call('cron-run', { job });
  await eventually(async () => expect(await call('cron-runs', { job })).toMatchObject({ runs: [{ outcome: 'ok' }] }));
  expect(await call('cron-output', { job })).toMatchObject({ output: expect.stringContaining('drink') });

  await mesh.apply({ theirs: { schedule: 'every 7d', script: 'true' } });
  expect(await call('cron-save', { job: 'theirs', script: 'false' })).toMatchObject(refused('forbidden'));
  expect(await call('cron-save', { job, shedule: 'every 1h' })).toMatchObject(refused('bad_request'));

  const inRun = await bot({ ...user, env: { ...user.env, CPR_RUN: 'r1' } as typeof user.env }, store.urls[0]);
  for (const name of ['save', 'pause', 'resume', 'run', 'remove'])
    expect(await inRun.call(`cron-${name}`, { job })).toMatchObject(refused('forbidden'));
  expect(await inRun.call('cron-show', { job })).toMatchObject({ job: { owner: 'rune' } });

  await call('cron-remove', { job });
  expect(await call('cron-list')).toMatchObject({ jobs: [{ name: 'theirs' }], will_fire: true });
});

test('a team is saved and shown whole, and its model policy holds', async () => {
  const { user, store } = await jobMesh({ config: { allow: { operator: 'all', rune: ['own-jobs'] } } });
  const { call } = await bot(user, store.urls[0]);
  const members = { builder: { agent: { command: 'run ${X}' }, model: 'big' } };
  const team = { projects: '/srv', members, target_commits: 2 };
  expect(await call('cron-save', { job: 'crew', schedule: 'every 300d', team })).toMatchObject({ change: 'added' });
  expect(await call('cron-show', { job: 'crew' })).toMatchObject({ job: { host: 'rune', spec: { team } } });
  expect(await call('cron-save', { job: 'crew', team: { ...team, models: { deny: ['B*'] } } })).toMatchObject({
    error: { message: expect.stringContaining('builder would run big') },
  });
});
