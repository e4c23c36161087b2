import { connectWith } from '@agent-cpr/client';
import { loadConfig } from '@agent-cpr/config';
import { expect, onTestFinished, test } from 'vitest';
import { Model } from '../../services/web/src/model/model.ts';
import { startDaemon, writeConfig } from '../support/daemon.ts';
import { jobMesh } from '../support/jobs.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { eventually, scratch } from '../support/scratch.ts';

async function follow(flags: Parameters<typeof loadConfig>[0]) {
  const loaded = await loadConfig(flags);
  const config = { ...loaded, paths: { ...loaded.paths, stateDir: scratch() } };
  const client = await connectWith(config);
  const ended = new AbortController();
  onTestFinished(() => (ended.abort(), client.close()));
  const model = new Model({ client, config, actsAs: null, signal: ended.signal });
  let latest: unknown;
  model.watch({ view: 'overview' }, (json) => (latest = JSON.parse(json)));
  const shows = (frame: object) => eventually(() => expect(latest).toMatchObject(frame));
  return { client, model, shows };
}

test('a missing orchestrator is an alarm only where a daemon has known one, though the page never has', async () => {
  const [nats, user] = [await startNats(), account()];
  writeConfig(user, { watch: { every: '100ms' } });
  const { connection } = await startDaemon(user, nats);
  const { model } = await follow({ config: user.configFile, nats: nats.url });
  const isAlarmed = async () =>
    JSON.stringify((await model.frame({ view: 'overview' })).data).includes(
      '"severity":"critical","title":"No orchestrator answers."',
    );
  const lead = (more = {}) =>
    connection.publish('mesh.leader', JSON.stringify({ host: 'mink', every_s: 2, lease_s: 10, ...more }));
  expect(await isAlarmed()).toBe(false);
  lead();
  await eventually(async () => expect(await isAlarmed()).toBe(true));
  lead({ leaving: true });
  await eventually(async () => expect(await isAlarmed()).toBe(false));
});

test('the views follow a real mesh, and keep their data when its server goes', async () => {
  const mesh = await jobMesh();
  const { client, model, shows } = await follow({ config: mesh.user.configFile });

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
