import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { exchange, newInbox } from '@agent-cpr/bus';
import { teamSubjects } from '@agent-cpr/calls';
import { ownProgram } from '@agent-cpr/proc';
import { subjects } from '@agent-cpr/protocol';
import { projectKey } from '@agent-cpr/teams';
import { expect, test } from 'vitest';
import { jobMesh } from '../support/jobs.ts';
import { eventually } from '../support/scratch.ts';

const BUS = teamSubjects.bus(projectKey('demo'), 'operator');
const request = (op, params = {}) => ({ op, params, id: randomUUID(), project: 'demo' });

async function busMesh() {
  const mesh = await jobMesh();
  const askAt = async (subject, op, params = {}) => {
    const inbox = newInbox(subjects.inbox(subject.split('.').at(-1)));
    const outcome = await exchange(mesh.connection, subject, inbox, request(op, params), 30_000);
    return outcome.kind === 'reply' ? JSON.parse(outcome.text) : outcome;
  };
  const open = (op, params = {}, worker = 'rune', login = 'operator') =>
    askAt(teamSubjects.open(worker, login), op, params);
  return { ...mesh, open, ask: (op, params = {}) => askAt(BUS, op, params) };
}

test('one worker keeps a project, loads SQLite only then, and is missed when it is down', async () => {
  const { open, ask, worker, startWorker } = await busMesh();
  const hasSqlite = () => readFileSync(`/proc/${worker.pid}/maps`, 'utf8').includes('better_sqlite3');
  await startWorker('other');
  expect((await open('list')).error.code).toBe('not_found');
  expect(hasSqlite()).toBe(false);
  expect((await open('init')).result.db).toMatch(/^rune:/);
  expect(hasSqlite()).toBe(true);

  expect((await open('clear')).error.code).toBe('confirm_required');
  expect((await open('clear', { yes: true }, 'rune', 'stranger')).error.code).toBe('forbidden');
  expect((await ask('clear', { yes: true })).result.cleared).toBe(true);
  expect(await ask('list')).toEqual({ kind: 'no_responders' });

  const both = await Promise.all([open('init'), open('init', {}, 'other')]);
  expect(both.filter(({ ok }) => ok)).toHaveLength(1);
  await ask('clear', { yes: true });
  await open('init');
  worker.child.kill('SIGKILL');
  await worker.ended;
  for (const op of ['init', 'peek', 'project'])
    expect((await open(op, {}, 'other')).error.message).toContain('kept by worker rune, which does not answer');
});

test('a killed reader loses nothing, and a request with a foreign reply subject is not carried out', async () => {
  const { open, ask, connection } = await busMesh();
  for (const id of ['alice', 'bob']) await open('register', { id });
  const hello = { from: 'alice', to: 'bob', body: 'hello' };
  const publish = (op, params, reply) => connection.publish(BUS, JSON.stringify(request(op, params)), { reply });
  publish('send', hello, newInbox(subjects.inbox('someone')));
  publish('recv', { as: 'bob', reader: 'killed', wait_ms: 5000 }, newInbox(subjects.inbox('operator')));
  expect((await ask('send', hello)).result.id).toBe(1);
  expect((await ask('recv', { as: 'bob', reader: 'next' })).result.items).toMatchObject([{ id: 1, body: 'hello' }]);
});

test('a waiting recv outlasts a restart of the worker and of the server', async () => {
  const { open, ask, connection, user, worker, startWorker, store } = await busMesh();
  for (const id of ['alice', 'bob']) await open('register', { id });
  const asked = connection.subscribe(BUS, { max: 1 });
  const reader = user.start([...ownProgram('a2a'), 'recv', '--as', 'bob', '--wait', '120', '--project', 'demo']);
  for await (const message of asked) expect(message.json()).toMatchObject({ op: 'recv' });
  worker.child.kill('SIGTERM');
  await worker.ended;
  await startWorker();
  await store.servers[0].stop();
  await store.restart();
  await eventually(async () => {
    const inbox = newInbox(subjects.inbox('operator'));
    expect((await exchange(connection, BUS, inbox, request('list'), 500)).kind).toBe('reply');
  });
  await ask('send', { from: 'alice', to: 'bob', body: 'still there?' });
  expect(await reader.ended).toMatchObject({ status: 0, stdout: expect.stringContaining('still there?') });
  expect((await ask('wait', { as: 'bob' })).result).toEqual({ unread: 0 });
});
