import {
  gateRequestSchema,
  jobSubjects,
  tailRequestSchema,
  teamLogRequestSchema,
  teamProbeRequestSchema,
  teamSubjects,
  workerBeatSchema,
} from '@agent-cpr/calls';
import { newInbox } from '@agent-cpr/bus';
import { ownProgram } from '@agent-cpr/proc';
import { eventSchema, heartbeatSchema, leaderBeatSchema, stanceSchema, subjects } from '@agent-cpr/protocol';
import { BUS_LIMITS, projectKey } from '@agent-cpr/teams';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { busSchemas } from '../../packages/teams/src/bus/params.ts';
import { ENGINE_WORDS, hostileBytes, runs } from '../support/generated.ts';
import { jobMesh } from '../support/jobs.ts';
import { eventually, write } from '../support/scratch.ts';
import { ask, expectAnswer } from './asking.ts';
import { messagesFor, near, shapeOf } from './shapes.ts';

test('the team bus answers every operation, whatever its params', async () => {
  const { connection, worker } = await jobMesh();
  let serial = 0;
  const send = (body: Uint8Array | string) =>
    ask(connection, teamSubjects.bus(projectKey('demo'), `bot${serial++ % 50}`), body);
  const request = (op: string, params: unknown) => JSON.stringify({ op, params, id: `${serial++}`, project: 'demo' });
  for (const id of ['alice', 'bob'])
    await ask(connection, teamSubjects.open('rune', 'operator'), request('register', { id }));
  const known = { as: ['alice', 'bob'], from: ['alice'], to: ['bob', 'all'], assigned_to: ['bob'] };
  // `clear` would take away what the others work on.
  const ops = Object.entries(busSchemas()).filter(([op]) => op !== 'clear');
  const sound = fc.oneof(
    ...ops.map(([op, schema]) => near(shapeOf(schema), known).map((params) => request(op, { ...params, wait_ms: 0 }))),
  );
  // A message of `a2a` is one line, with any advice after a dash.
  for (const body of fc.sample(fc.oneof({ weight: 9, arbitrary: sound }, hostileBytes), runs(150)))
    expectAnswer(await send(body), body, { needsStep: false });

  const list = (bytes: number) => request('list', {}).padEnd(bytes);
  expect((await send(list(BUS_LIMITS.requestBytes))).ok).toBe(true);
  expect((await send(list(BUS_LIMITS.requestBytes + 1))).error.message).toContain(`over ${BUS_LIMITS.requestBytes}`);
  const crowded = request('confirm', { as: 'bob', reader: 'r', ids: Array(300_000).fill(0) });
  expectAnswer(await send(crowded), 'many faults', { needsStep: false });
  expect(worker.output.stderr).not.toMatch(ENGINE_WORDS);
});

test('a gate answers whatever it is sent', async () => {
  const { connection, user } = await jobMesh({ worker: false });
  write(`${user.env.CPR_HOME}/gates/rune.yaml`, 'kind: issues\nsenders: {ops: ["*"]}\npublic: true\n');
  write(`${user.env.CPR_HOME}/gates/blog.yaml`, 'kind: posts\nsenders: {ops: ["*"]}\n');
  for (const name of ['rune', 'blog']) {
    user.start([...ownProgram('gate'), '--name', name]);
    const send = (body: Uint8Array | string) => ask(connection, `mesh.gate.${name}.ops`, body);
    await eventually(() => send('{"op":"status"}'));
    const known = { name: ['disks'], path: ['a.md'], body: ['# Disks\n'], content: ['# Disks\n'] };
    for (const body of fc.sample(messagesFor(gateRequestSchema, known), runs(30))) expectAnswer(await send(body), body);
    expect((await send('{"op":"status"}')).result.outcome).toBe('ready');
  }
});

test('no heartbeat, event, hint or request for a log stops a service that hears it', async () => {
  const mesh = await jobMesh({
    config: {
      peers: { clomp: {} },
      watch: { every: '50ms' },
      gateway: { kind: 'service', start: 'true', pid_file: 'none' },
    },
  });
  const { connection, user } = mesh;
  const daemon = user.start(ownProgram('agent-cpr'));
  const watchers = [
    ['fleet', '--watch'],
    ['events', '--follow'],
  ].map((words) => user.start([...ownProgram('cpr'), ...words]));
  const ping = () => ask(connection, 'agents.cpr.rune.operator', '{"command":"ping"}');
  await eventually(ping);
  const hint = z.object({ job: z.string(), run: z.string(), slot: z.string() });
  const heard: [string, z.ZodType][] = [
    ...['clomp', 'rune'].map((name) => [subjects.beat(name), heartbeatSchema] as [string, z.ZodType]),
    [subjects.leader, leaderBeatSchema],
    [subjects.watch('clomp', 'other'), stanceSchema],
    [subjects.event('clomp', 'incident'), eventSchema],
    [jobSubjects.worker('other'), workerBeatSchema],
    [jobSubjects.tail('rune', 'operator'), tailRequestSchema],
    [teamSubjects.log('rune', 'operator'), teamLogRequestSchema],
    [teamSubjects.probe('rune', 'operator'), teamProbeRequestSchema],
    ...[
      jobSubjects.spawn('rune'),
      jobSubjects.deliver('rune'),
      jobSubjects.stop('rune'),
      jobSubjects.muster,
      jobSubjects.stored,
      subjects.rollCall,
    ].map((subject) => [subject, hint] as [string, z.ZodType]),
  ];
  const messages = fc.oneof(
    ...heard.map(([subject, schema]) => fc.tuple(fc.constant(subject), messagesFor(schema, { kind: ['incident'] }))),
  );
  for (const [subject, body] of fc.sample(messages, runs(300))) {
    connection.publish(subject, body, { reply: newInbox(subjects.inbox('operator')) });
    await ping();
  }
  await mesh.apply({ after: { schedule: 'every 1d', script: 'echo fine', host: 'rune' } });
  expect((await mesh.runNow('after')).output).toContain('fine');
  for (const { child, output } of [daemon, mesh.orchestrator, mesh.worker, ...watchers]) {
    expect(child.exitCode, output.stderr.slice(-1000)).toBeNull();
    expect(output.stderr).not.toMatch(ENGINE_WORDS);
  }
  for (const words of [['events'], ['cron', 'status']])
    expect((await user.cpr(...words)).stderr).not.toMatch(ENGINE_WORDS);
});

test('a job with text that no program can be given ends with a reason, and its worker goes on', async () => {
  const { apply, runNow, worker } = await jobMesh();
  const job = (more: object) => ({ schedule: 'every 1d', script: 'echo fine', host: 'rune', ...more });
  const odd = { variable: { env: { A: 'a\0b' } }, folder: { workdir: '/\0' }, script: { script: 'exit 1\0' } };
  await apply({
    constructor: job({}),
    ...Object.fromEntries(Object.entries(odd).map(([name, more]) => [name, job(more)])),
  });
  for (const name of Object.keys(odd)) {
    const { outcome, reason } = await runNow(name);
    expect([outcome, reason]).toEqual(['failed', expect.stringMatching(/\w/)]);
  }
  expect((await runNow('constructor')).output).toBe('fine\n');
  expect(worker.output.stderr).not.toMatch(ENGINE_WORDS);
});
