import { join } from 'node:path';
import { connect } from '@agent-cpr/client';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { inParts } from '../../packages/client/src/cron/parts.ts';
import { unseenPart } from '../../packages/client/src/cron/unseen.ts';
import { jobMesh } from '../support/jobs.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { write } from '../support/scratch.ts';

async function cronOf(config: string) {
  const client = await connect({ config });
  onTestFinished(() => client.close());
  return client.cron;
}

test('more jobs than one message holds are applied, listed, exported, backed up and restored', async () => {
  const meshes = await Promise.all([jobMesh({ worker: false }), jobMesh({ worker: false })]);
  const [cron, other] = await Promise.all(meshes.map(({ user }) => cronOf(user.configFile)));
  const job = { schedule: 'every 7d', script: `echo ${'é'.repeat(1200)}` };
  const jobs = Object.fromEntries(Array.from({ length: 520 }, (_, index) => [`job-${index}`, job]));
  await expect(cron.apply({ ...jobs, last: { ...job, schedule: '30m' } })).rejects.toThrow('last');
  expect(await cron.list()).toEqual([]);
  expect((await cron.apply(jobs)).counts.added).toBe(520);
  expect((await cron.list()).map(({ name }) => name)).toEqual(Object.keys(jobs).sort());
  const file = join(meshes[0].user.home, 'backup');
  expect(await cron.backup(file)).toEqual(await other.restore(file));
  expect(await other.export()).toEqual(jobs);
});

test('a busy call is repeated with the same id, unless that is unsafe, and runs are read to their last page', async () => {
  const nats = await startNats();
  const peer = await nats.client();
  const heard: { subject: string; body: { id?: string; after?: string } }[] = [];
  peer.subscribe('mesh.call.>', {
    callback(_, message) {
      const { subject } = message;
      const body = message.json<{ after?: string }>();
      if (subject.includes('.status.')) return void message.respond(JSON.stringify({ ok: true, result: {} }));
      const isFirst = !heard.some((one) => one.subject === subject);
      heard.push({ subject, body });
      const result = body.after ? { runs: ['older'] } : { runs: ['newer'], next: 'newer' };
      message.respond(JSON.stringify(isFirst ? { ok: false, error: { code: 'busy' } } : { ok: true, result }));
    },
  });
  await peer.flush();
  const cron = await cronOf(write(account().configFile, `nats: { servers: [${nats.url}] }`));
  await cron.run('a');
  const sent = { subject: 'mesh.call.run.operator', body: { job: 'a', id: expect.any(String) } };
  expect(heard).toEqual([sent, heard[0]]);
  await expect(cron.cancel('a')).rejects.toMatchObject({ code: 'busy' });
  expect(await cron.runs('a')).toEqual(['newer', 'older']);
});

test('a call waits for an orchestrator that is being restarted', async () => {
  const { user, orchestrator, startOrchestrator } = await jobMesh({ worker: false });
  const cron = await cronOf(user.configFile);
  await cron.list();
  orchestrator.child.kill('SIGTERM');
  await orchestrator.ended;
  await expect((await cronOf(user.configFile)).list()).rejects.toMatchObject({ code: 'no_daemon' });
  expect((await Promise.all([cron.list(), startOrchestrator()]))[0]).toEqual([]);
});

test('parts keep every item in order, within their size', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.string({ unit: 'grapheme' })), fc.nat(200), async (items, bytesMax) => {
      const parts = [];
      for await (const part of inParts(items, bytesMax)) parts.push(part);
      expect(parts.flatMap(({ part }) => part)).toEqual(items);
      expect(parts.findIndex(({ isLast }) => isLast)).toBe(parts.length - 1);
      for (const { part } of parts.filter(({ part }) => part.length > 1))
        expect(Buffer.byteLength(JSON.stringify(part))).toBeLessThanOrEqual(bytesMax);
    }),
  );
});

test('live output and the rest from the store make the whole, once', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '\n') });
  fc.assert(fc.property(text, text, (seen, rest) => unseenPart(seen, seen + rest) === rest));
  expect(unseenPart('one\ntwo\n', 'one\ntwo')).toBe('');
  expect(unseenPart('one\nnoise\ntwo\n', 'one\ntwo\nthree')).toBe('three');
  expect(unseenPart('prelude\n', 'answer')).toBe('answer');
  expect(unseenPart('token count\n', 'ok')).toBe('ok');
  expect(unseenPart('\n  one\ntwo\n', 'one\ntwo\nthree')).toBe('three');
  expect(unseenPart('one\ntwo\nthree\n', 'one\n[cut]\nnine')).toBe('[cut]\nnine');
});
