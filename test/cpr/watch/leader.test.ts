import { expect, onTestFinished, test } from 'vitest';
import { awaitBeats, startDaemon, writeConfig } from '../../support/daemon.ts';
import { startNats } from '../../support/nats.ts';
import { pager } from '../../support/pager.ts';
import { account } from '../../support/processes.ts';

/** Beats that outlast the grace and the election. */
const PAST_GRACE = 20;

async function mesh(...names: string[]) {
  const [nats, phone] = await Promise.all([startNats(), pager()]);
  const daemons = await Promise.all(
    names.map(async (name) => {
      const user = account();
      writeConfig(user, { ...phone.config, watch: { every: '100ms', grace: '1s' } });
      return { ...(await startDaemon(user, nats, name)), user };
    }),
  );
  const { connection } = daemons[0];
  const beat = (more = {}) =>
    connection.publish('mesh.leader', JSON.stringify({ host: 'mink', every_s: 0.1, lease_s: 0.2, ...more }));
  const pass = (beats: number) => awaitBeats(connection, names[0], beats);
  return { nats, phone, daemons, beat, pass };
}

test('three daemons send one alert when the leader goes silent, and one all-clear, and list no such agent', async () => {
  const { nats, phone, daemons, beat, pass } = await mesh('alto', 'bo', 'rune');
  beat();
  await phone.expectStages('leader opened');
  await pass(PAST_GRACE);
  expect(phone.alerts).toMatchObject([
    { title: 'No orchestrator leads, so no job fires', text: expect.stringMatching(/mink[^]*Next: cpr cron status/) },
  ]);
  const { agents } = JSON.parse((await daemons[0].user.cpr('fleet', '--json', '--nats', nats.url)).stdout);
  expect(agents.map(({ agent }: { agent: string }) => agent)).toEqual(['alto', 'bo', 'rune']);

  const beating = setInterval(beat, 100);
  onTestFinished(() => clearInterval(beating));
  await phone.expectStages('leader opened', 'leader cleared');
});

test('no leader ever, a planned stop and a long lease raise nothing, and a restarted daemon still expects one', async () => {
  const { nats, phone, daemons, beat, pass } = await mesh('rune');
  for (const last of [{ host: 7 }, { leaving: true }, { lease_s: 3600 }]) {
    beat(last);
    await pass(PAST_GRACE);
    expect(phone.stages(), JSON.stringify(last)).toEqual([]);
  }
  beat();
  await pass(2);
  daemons[0].child.kill('SIGTERM');
  await daemons[0].ended;
  await startDaemon(daemons[0].user, nats);
  await phone.expectStages('leader opened');
});
