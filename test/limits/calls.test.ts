import { calls, JOB_LIMITS, jobSubjects, TASK_LIMITS, VERBS, type Verb } from '@agent-cpr/calls';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ENGINE_WORDS, nested, runs } from '../support/generated.ts';
import { jobMesh } from '../support/jobs.ts';
import { ask, expectAnswer } from './asking.ts';
import { messagesFor } from './shapes.ts';

const JOB = { schedule: 'every 30d', script: 'true', host: 'rune', deliver: ['local'] };
const TEAM = { projects: '/none', members: { builder: { agent: 'claude' } } };
const JOBS = { plain: JOB, crew: { schedule: 'every 30d', host: 'rune', team: TEAM } };
const BEAT = { version: '1', concurrency: 99, tokens: ['token'], running: 0, agents: ['claude'], targets: [] };
const FIRST: Verb[] = ['restore', 'halt'];
const READS = VERBS.filter((verb) => calls[verb].params.safeParse({}).success && calls[verb].access === 'read');

/** An orchestrator whose worker and bridge are played by the test, so that nothing generated is ever run. */
async function playedMesh() {
  const mesh = await jobMesh({ worker: false });
  const send = (verb: Verb, body: unknown) => {
    const sender = ['work', 'bridge'].includes(calls[verb].access) ? 'rune' : 'operator';
    const data = typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body);
    return ask(mesh.connection, jobSubjects.call(verb, sender), data);
  };
  let serial = 0;
  /** Puts a run and a turn in hand, and gives their ids. */
  const prepare = async () => {
    const token = `token-${++serial}`;
    mesh.connection.publish(jobSubjects.worker('rune'), JSON.stringify({ ...BEAT, tokens: [token] }));
    await send('unhalt', {});
    await send('apply', { jobs: JOBS });
    const job = serial % 2 ? 'plain' : 'crew';
    await send('run', { job });
    const { run = 'none', number = 0 } = (await send('claim', { job, token })).result?.order ?? {};
    await send('bridge-beat', { token: null, backend: 'command' });
    await send('send-task', { to: 'rune', id: token, text: 'Hello' });
    const task = (await send('claim-task', { token })).result?.task?.task ?? 'none';
    const own = { job, run, number, token, task, to: 'rune', from: 'operator', target: 'local', source: 'digest' };
    return Object.fromEntries(Object.entries(own).map(([field, value]) => [field, [value]]));
  };
  return { ...mesh, send, prepare };
}

test('every call in the table answers generated params with its result or a clear refusal', async () => {
  const { send, prepare, orchestrator } = await playedMesh();
  const accepted = new Set<Verb>();
  const check = async (verb: Verb, body: Uint8Array | string) => {
    const reply = await send(verb, body);
    expectAnswer(reply, `${verb} ${body}`);
    if (reply.ok) accepted.add(verb);
    if (reply.ok) expect.soft(calls[verb].result.safeParse(reply.result).error, `${verb} ${body}`).toBeUndefined();
  };
  const { seed = 0 } = fc.readConfigureGlobal();
  // A restore needs an empty store, and a halt would wait for the worker and the bridge.
  for (const verb of FIRST)
    for (const body of fc.sample(messagesFor(calls[verb].params), runs(12))) await check(verb, body);
  for (let round = 0; round < runs(1).numRuns; round++)
    for (const verb of VERBS.filter((one) => !FIRST.includes(one))) {
      const known = {
        ...(await prepare()),
        jobs: [JOBS, { other: JOB }],
        agent: ['claude'],
        caller: [],
        wait_ms: [],
        ...(verb === 'record-tasks' && { to: ['http:far'] }),
        ...(verb === 'send-task' && { task: [] }),
      };
      for (const body of fc.sample(messagesFor(calls[verb].params, known), {
        numRuns: 12,
        seed: seed + 100 * round + VERBS.indexOf(verb),
      }))
        await check(verb, body);
      // What was accepted must not spoil what is stored.
      if (calls[verb].access !== 'read')
        for (const read of [...READS, 'list-tasks', 'list-conversations', 'peers'] as const) {
          const reply = await send(read, {});
          expect(
            calls[read].result.safeParse(reply.result).error,
            `${read} after ${verb}: ${reply.error?.message}`,
          ).toBeUndefined();
        }
    }
  expect(accepted.size).toBeGreaterThan(VERBS.length * 0.8);
  expect(JSON.stringify(await send('status', {}))).not.toContain('damaged');
  expect(orchestrator.output.stderr).not.toMatch(ENGINE_WORDS);
});

test('costs that add up to infinity leave the job readable', async () => {
  const { send, prepare } = await playedMesh();
  for (let count = 0; count < 4; count++) {
    const own = Object.fromEntries(Object.entries(await prepare()).map(([field, [value]]) => [field, value]));
    const ending = { outcome: 'ok', ended_at: new Date().toISOString(), cost_usd: 1e308, output: '', quiet: true };
    expect((await send('finish', { ...own, ...ending })).result).toEqual({ stored: true });
  }
  for (const verb of READS)
    expect(calls[verb].result.safeParse((await send(verb, {})).result).error, verb).toBeUndefined();
});

test('a call is taken up to each limit, and refused by name past it', async () => {
  const { send, prepare } = await playedMesh();
  await prepare();
  const refusal = async (verb: Verb, body: unknown) => {
    const reply = await send(verb, body);
    expectAnswer(reply, verb);
    return reply.error?.message;
  };
  expect(await refusal('list', '{}'.padEnd(JOB_LIMITS.callBytes))).toBeUndefined();
  expect(await refusal('list', '{}'.padEnd(JOB_LIMITS.callBytes + 1))).toContain('over 900 KiB');

  const message = (id: string, more: string) => `{"to":"rune","id":"${id}",${more}}`;
  const text = (chars: number) => message('long', `"text":"${'a'.repeat(chars)}"`);
  expect(await refusal('send-task', text(TASK_LIMITS.textChars))).toBeUndefined();
  expect(await refusal('send-task', text(TASK_LIMITS.textChars + 1))).toContain('50000');
  const deep = (levels: number) => message(`deep${levels}`, `"text":"a","parts":[{"data":${nested(levels - 3)}}]`);
  expect(await refusal('send-task', deep(64))).toBeUndefined();
  for (const levels of [65, 90_000]) expect(await refusal('send-task', deep(levels))).toContain('deeper than 64');

  const script = (chars: number) => ({ jobs: { big: { ...JOB, script: 'a'.repeat(chars) } } });
  expect(await refusal('apply', script(JOB_LIMITS.jobBytes - 200))).toBeUndefined();
  expect(await refusal('apply', script(JOB_LIMITS.jobBytes))).toContain('64 KiB');
  const zeros = `[${'0,'.repeat(400_000)}0]`;
  expect(await refusal('apply', `{"jobs":{"a":{"skills":${zeros}}}}`)).toContain('skills');
  expect(await refusal('restore', `{"id":"a","records":${zeros.replaceAll('0,0', '{}')}}`)).toContain('records');
  expect(await refusal('apply', `{"prune":true,"jobs":{"__proto__":${JSON.stringify(JOB)}}}`)).toContain('__proto__');
  expect((await send('list', {})).result.jobs).toHaveLength(3);
});
