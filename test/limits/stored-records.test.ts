import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { JsonLines, RecordFile } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { Journal as BridgeJournal } from '../../services/bridge/src/journal.ts';
import { Journal as WorkerJournal } from '../../services/worker/src/journal.ts';
import { readEntries } from '../../services/worker/src/memory.ts';
import { codesOf, patient, recordedEvents, startDaemon } from '../support/daemon.ts';
import { expectClear, runs, valueOrRefusal } from '../support/generated.ts';
import { eventually, scratch, write } from '../support/scratch.ts';
import { allInputs, feed, NOT_FILES, putInPlaceOf, someInputs } from './inputs.ts';

const log = { warn() {}, error() {} } as never;
const notice = { id: 'n', title: 't', text: 'x', severity: 'warning', at: '2026-01-01T00:00:00Z', fields: {} };
const RECORDS = {
  'hold.json': { untilMs: 4e12 },
  'ledger.json': { restartsAtMs: [1] },
  'left-down.json': { atMs: 1 },
  'plain-callers.json': { callers: [{ source: 'bot', commands: ['ping'], lastMs: 4e12 }] },
  'leader.json': { lastSeenMs: 1, host: 'mink', takeoverMs: 1, hasLeft: false },
  'peers/mink.json': { lastSeenMs: 1 },
  'incidents/gateway.json': {
    open: { id: 'i', openedMs: 1, title: 't', isCritical: true, isEscalated: false },
    clearedAtMs: [],
  },
  'last-good/manifest.json': { savedMs: 1, files: [{ path: '/a', exists: true }] },
  'outbox.json': {
    notices: [notice],
    errands: [{ id: 'n', target: 'a', queuedAtMs: 1, attempts: 0 }],
    settled: [],
    failures: [],
  },
};

async function daemonWithRecords() {
  const { user, nats, daemon } = await patient({ config: { peers: { mink: {} } } });
  let running = daemon;
  const restart = async (damage: (path: string, valid: object) => unknown) => {
    await running.kill();
    for (const [name, valid] of Object.entries(RECORDS)) {
      const path = join(user.env.CPR_HOME, 'state/agents/rune', name);
      rmSync(path, { recursive: true, force: true });
      damage(path, valid);
    }
    running = await startDaemon(user, nats);
    const status = await running.status();
    expect(status?.gateway.state, running.output.stderr).toBe('running');
    for (const { message } of status.findings) expectClear(message);
    return status;
  };
  return { user, restart };
}

test('a daemon starts and answers whatever its records hold, and tells of a damaged outbox', async () => {
  const { user, restart } = await daemonWithRecords();
  const status = await restart((path) => write(path, '{"notices": ['));
  expect(status.findings).toContainEqual(
    expect.objectContaining({ code: 'state_problem', message: expect.stringContaining('outbox.json is damaged') }),
  );
  await eventually(() => expect(JSON.stringify(recordedEvents(user))).toContain('queued in it are not sent'));

  const withTimes = (path: string, valid: object) =>
    write(path, JSON.stringify(valid).replace(/Ms":\d+/g, 'Ms":1e308'));
  expect(await restart(withTimes)).toMatchObject({ held_until: null, plain_callers: [{ source: null }] });
  expect(codesOf(await restart((path) => putInPlaceOf(path, 'a named pipe')))).toContain('state_problem');

  const inputs = new Map(Object.values(RECORDS).map((valid) => [valid as object, someInputs([valid], 1)]));
  for (let round = 0; round < runs(1).numRuns; round++)
    await restart((path, valid) => write(path, inputs.get(valid)![round]));
});

test('any line of a journal is an entry, or is counted as damaged', async () => {
  const path = join(scratch(), 'journal');
  await feed(allInputs([{ format: 1, kind: 'claim', token: 't', job: 'j' }], 100), async (bytes) => {
    const { entries, damaged } = readEntries(String(bytes));
    expect(entries.length + damaged).toBe(
      String(bytes)
        .split('\n')
        .filter((line) => line.trim()).length,
    );
    await valueOrRefusal(() => new BridgeJournal(write(path, bytes), log).close());
  });
});

test.each(NOT_FILES)('%s in place of a journal is refused, and in place of a record is a problem', async (what) => {
  const path = putInPlaceOf(join(scratch(), 'stored'), what);
  for (const Journal of [WorkerJournal, BridgeJournal])
    expect(await valueOrRefusal(() => new Journal(path, log))).toBeInstanceOf(MeshError);
  const record = new RecordFile(path, z.object({}));
  expect([await record.read(), record.problem]).toEqual([undefined, expect.stringContaining(path)]);
});

test('a named pipe in place of the events does not hang their writer', async () => {
  const events = new JsonLines(putInPlaceOf(join(scratch(), 'events.jsonl'), 'a named pipe'), z.object({}));
  await expect(events.append({})).rejects.toThrow('ENXIO');
});

test('a record too large to read back does not replace the last one', async () => {
  const open = (path: string) => new RecordFile(path, z.object({ text: z.string() }), 100);
  const record = open(join(scratch(), 'record.json'));
  expect(await record.write({ text: 'x'.repeat(77) })).toBe(true);
  expect(await record.write({ text: 'x'.repeat(78) })).toBe(false);
  expect(record.problem).toContain('too large');
  expect((await open(record.path).read())?.text).toHaveLength(77);
});
