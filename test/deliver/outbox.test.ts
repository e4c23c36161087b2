import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '@agent-cpr/config';
import { Outbox, type Delivery } from '@agent-cpr/deliver';
import { expect, onTestFinished, test } from 'vitest';
import { receiver, slackServer, telegramServer } from '../support/receivers.ts';
import { eventually, scratch, write } from '../support/scratch.ts';
import { hook, notice, numberedLines } from './notices.ts';

function open(targets: Record<string, Target>, file = join(scratch(), 'outbox.json')) {
  const deliveries: Delivery[] = [];
  const stopper = new AbortController();
  const onDelivery = (delivery: Delivery) => void deliveries.push(delivery);
  const outbox = new Outbox({ file, targets: () => targets, onDelivery, signal: stopper.signal });
  const stop = () => (stopper.abort(), outbox.idle());
  onTestFinished(stop);
  const outcomes = () => deliveries.map(({ notice, target, outcome }) => `${notice.id} ${target} ${outcome}`);
  const saw = (outcome: string) => eventually(() => expect(outcomes()).toContain(outcome));
  return { outbox, file, deliveries, outcomes, saw, stop };
}

const never = () => {};
const AN_HOUR = { status: 429, headers: { 'retry-after': '3600' } };

test('a passing failure is retried under the same id, and order is kept', async () => {
  const server = await receiver();
  server.script.push({ status: 503 });
  const { outbox, outcomes } = open({ a: hook(server.origin) });
  await Promise.all(['1', '2'].map((id) => outbox.send(notice({ id }), ['a'])));
  await outbox.idle();
  expect(outcomes()).toEqual(['1 a retrying', '1 a delivered', '2 a delivered']);
  expect(server.requests.map(({ headers }) => headers['idempotency-key'])).toEqual(['1', '1', '2']);
  expect(outbox.failures()).toEqual([]);
});

test('a permanent failure is parked at once, and is listed across a restart until a delivery works', async () => {
  const server = await receiver();
  server.script.push({ status: 404 });
  const first = open({ a: hook(server.origin) });
  await first.outbox.send(notice(), ['a']);
  await first.outbox.idle();
  expect(first.outcomes()).toEqual(['n1 a gave_up']);
  const { outbox } = open({ a: hook(server.origin) }, first.file);
  await outbox.idle();
  expect(outbox.failures()).toEqual([{ target: 'a', reason: expect.stringContaining('404') }]);
  await outbox.send(notice({ id: 'n2' }), ['a']);
  await outbox.idle();
  expect(outbox.failures()).toEqual([]);
});

test('a wait that the service asks for is kept, whatever else is queued', async () => {
  const server = await telegramServer();
  server.script.push({ status: 429, body: { ok: false, parameters: { retry_after: 2 } } });
  const { outbox, saw } = open({ a: server.target });
  await outbox.send(notice(), ['a']);
  await saw('n1 a retrying');
  await outbox.send(notice({ id: 'n2' }), ['a']);
  await outbox.idle();
  expect(server.requests).toHaveLength(3);
  expect(server.requests[1].atMs - server.requests[0].atMs).toBeGreaterThan(1950);
});

test('a target that hangs holds up no other, and its notice is sent after a restart, alone', async () => {
  const [slow, quick] = await Promise.all([receiver(), receiver()]);
  slow.script.push(never);
  const targets = { slow: hook(slow.origin), quick: hook(quick.origin) };
  const first = open(targets);
  await first.outbox.send(notice(), ['slow', 'quick', 'quick']);
  await first.saw('n1 quick delivered');
  await eventually(() => expect(slow.requests).toHaveLength(1));
  await first.stop();
  const second = open(targets, first.file);
  await second.outbox.send(notice(), ['slow', 'quick']);
  await second.outbox.idle();
  expect(second.outcomes()).toEqual(['n1 slow delivered']);
  expect([slow.accepted.length, quick.requests.length]).toEqual([1, 1]);
});

test('a notice that comes after the stop waits for the next start', async () => {
  const server = await receiver();
  const first = open({ a: hook(server.origin) });
  await first.stop();
  await first.outbox.send(notice(), ['a']);
  await first.outbox.idle();
  expect(server.requests).toEqual([]);
  await open({ a: hook(server.origin) }, first.file).saw('n1 a delivered');
});

test('when part two of three fails, part one is not sent again, even after a restart', async () => {
  const server = await slackServer();
  server.script.push(undefined, { status: 500, body: 'rollup_error' });
  const first = open({ a: server.target });
  await first.outbox.send(notice({ text: numberedLines(100, 'x'.repeat(90)) }), ['a']);
  await first.saw('n1 a retrying');
  await first.stop();
  await open({ a: server.target }, first.file).outbox.idle();
  expect(server.bodies().map(({ text }) => text.match(/\d\/\d/)[0])).toEqual(['1/3', '2/3', '3/3']);
});

test('a reload that removes a target gives it up, and one that corrects it ends its wait', async () => {
  const [busy, good] = await Promise.all([receiver(() => AN_HOUR), receiver()]);
  const targets: Record<string, Target> = { gone: hook(busy.origin), fixed: hook(busy.origin) };
  const { outbox, deliveries } = open(targets);
  await outbox.send(notice(), ['gone', 'fixed']);
  await eventually(() => expect(deliveries).toHaveLength(2));
  delete targets.gone;
  targets.fixed = hook(good.origin);
  await outbox.idle();
  expect(deliveries.findLast(({ target }) => target === 'gone')).toMatchObject({
    outcome: 'gave_up',
    reason: 'The config no longer has this target.',
  });
  expect(good.accepted).toHaveLength(1);
  expect(outbox.failures()).toEqual([]);
});

test.for([
  ['many', 103, 'x', 3],
  ['large', 6, '語'.repeat(60_000), 2],
] as const)('too %s notices push out old ones, each with a reason', async ([, count, text, droppedCount]) => {
  const { outbox, deliveries, file, stop } = open({ a: hook((await receiver()).origin) });
  await stop();
  await Promise.all([...Array(count).keys()].map((id) => outbox.send(notice({ id: `${id}`, text }), ['a'])));
  expect(deliveries.map(({ notice }) => notice.id)).toEqual(['1', '2', '3'].slice(0, droppedCount));
  expect(deliveries[0]).toMatchObject({ outcome: 'gave_up', reason: expect.stringContaining('outbox is full') });
  expect(statSync(file).size).toBeLessThan(1024 * 1024);
});

test('a notice that is older than a day at the next start is given up', async () => {
  const targets = { a: hook((await receiver()).origin) };
  const first = open(targets);
  await first.stop();
  await first.outbox.send(notice(), ['a']);
  write(first.file, readFileSync(first.file, 'utf8').replace(/(?<="queuedAtMs":)\d+/, '0'));
  await open(targets, first.file).saw('n1 a gave_up');
});

test.for([
  ['is damaged', ''],
  ['cannot be written', 'below-a-file.json'],
])('notices go out when the record %s', async ([, below]) => {
  const file = join(write(join(scratch(), 'outbox.json'), '{"format":1,"err'), below);
  const { outbox, saw } = open({ a: hook((await receiver()).origin) }, file);
  await outbox.send(notice(), ['a']);
  await saw('n1 a delivered');
});
