import { connectWith } from '@agent-cpr/client';
import { loadConfig } from '@agent-cpr/config';
import { expect, onTestFinished, test } from 'vitest';
import { Model } from '../../services/web/src/model/model.ts';
import { jobMesh } from '../support/jobs.ts';
import { eventually, scratch } from '../support/scratch.ts';

test('the views follow a real mesh, and keep their data when its server goes', async () => {
  const mesh = await jobMesh();
  const loaded = await loadConfig({ config: mesh.user.configFile });
  const config = { ...loaded, paths: { ...loaded.paths, stateDir: scratch() } };
  const client = await connectWith(config);
  const ended = new AbortController();
  onTestFinished(() => (ended.abort(), client.close()));
  const model = new Model({ client, config, actsAs: null, signal: ended.signal });
  let latest: unknown;
  model.watch({ view: 'overview' }, (json) => (latest = JSON.parse(json)));
  const shows = (frame: object) => eventually(() => expect(latest).toMatchObject(frame));

  await mesh.apply({
    bad: { schedule: 'every 30d', script: 'exit 3' },
    slow: { schedule: 'every 30d', script: 'echo begun; sleep 600' },
  });
  await mesh.runNow('bad');
  const failure = expect.objectContaining({ route: expect.objectContaining({ name: 'bad' }) });
  await shows({ stale: [], data: { jobs: { total: 2 }, attention: { rows: expect.arrayContaining([failure]) } } });
  expect((await model.frame({ view: 'job', name: 'nope' })).error?.message).toContain('nope');

  await client.cron.run('slow');
  await eventually(async () =>
    expect((await model.frame({ view: 'job', name: 'slow' })).data).toMatchObject({
      output: 'begun\n',
      run: { outcome: 'running' },
    }),
  );
  await client.cron.halt();
  await shows({ halt: { by: expect.any(String) } });

  await mesh.store.servers[0].stop();
  const stale = expect.arrayContaining([expect.objectContaining({ part: 'jobs', since: expect.any(String) })]);
  await shows({ stale, data: { jobs: { total: 2 } } });
  const parts = ['fleet', 'events', 'jobs', 'teams', 'peers', 'findings'];
  await shows({ stale: parts.map((part) => ({ part, reason: 'The NATS server does not answer.' })) });
});
