import { connectWith } from '@agent-cpr/client';
import { loadConfig } from '@agent-cpr/config';
import { expect, onTestFinished, test } from 'vitest';
import { jobMesh } from '../support/jobs.ts';
import { eventually } from '../support/scratch.ts';
import { simulation } from './simulation.ts';

test('changes give every job once, then only those that ran, and start over when jobs are applied', async () => {
  const { call, apply, runNow } = await jobMesh();
  const idle = { schedule: 'every 300d', script: 'true' };
  await apply(Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`j${index}`, idle])));
  const first = await call('job-changes', {});
  const second = await call('job-changes', { cursor: first.cursor });
  expect([first, second]).toMatchObject([
    { is_fresh: true, has_more: true },
    { is_fresh: false, has_more: false },
  ]);
  expect(new Set([...first.jobs, ...second.jobs].map(({ name }) => name)).size).toBe(600);

  const { ended_at } = await runNow('j7');
  const third = await call('job-changes', { cursor: second.cursor });
  expect(third.jobs).toMatchObject([{ name: 'j7', last_ok_at: ended_at, recent: [{ outcome: 'ok', ended_at }] }]);
  await call('remove', { job: 'j7' });
  expect((await call('job-changes', { cursor: third.cursor })).is_fresh).toBe(true);
});

test('events are read back page by page, as far as the time that is asked for', async () => {
  const { user, connection, call } = await jobMesh({ worker: false });
  const startMs = Date.now() + 60_000;
  for (let index = 0; index < 700; index += 1) {
    const at = new Date(startMs + index * 1000).toISOString();
    connection.publish(
      `mesh.event.a${index % 100}.state`,
      JSON.stringify({ id: `${index}`, at, source: '', kind: 'state', message: '' }),
    );
    if (index % 50 === 49)
      await eventually(async () => expect((await call('events', { limit: 1 })).events[0].id).toBe(`${index}`));
  }
  const client = await connectWith(await loadConfig({}, user.env));
  onTestFinished(() => client.close());
  const events = await client.cron.eventsSince(new Date(startMs + 50_000));
  expect(events.map(({ id }) => Number(id))).toEqual(Array.from({ length: 650 }, (_, index) => index + 50));
});

test("a day's spend is kept when the next day's begins", () => {
  const sim = simulation({ a: { schedule: 'every 1d', prompt: 'Hi' } });
  for (const day of [1, 2, 3]) {
    sim.at(day * 86_400);
    sim.work('a', { cost_usd: day });
  }
  const { pastSpend = [], spend } = sim.states.get('a')!;
  expect([...pastSpend, spend].map(({ day, usd }) => `${day} ${usd}`)).toEqual([
    '2030-01-02 1',
    '2030-01-03 2',
    '2030-01-04 3',
  ]);
});
