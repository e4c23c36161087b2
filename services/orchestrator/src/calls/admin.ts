import { randomUUID } from 'node:crypto';
import { jobSubjects, type CallParams, type Halt } from '@agent-cpr/calls';
import { pollUntil } from '@agent-cpr/proc';
import { MeshError, parseJson } from '@agent-cpr/protocol';
import type { Core } from '../core.ts';
import { STORED_SUBJECT } from '../hints.ts';
import { ONLY, stateSubject } from '../store/mirror.ts';
import { isNewerFormat } from '../store/records.ts';
import { StoreUnavailable, STREAM_NAMES } from '../store/streams.ts';
import { pageOf, type Handlers } from './handler.ts';

const CONFIRM_WAIT_MS = 10_000;
const CONFIRM_ASK_EVERY_MS = 200;
const RECORDS_PER_PAGE = 1000;
const PAGE_CHARS = 400 * 1024;
const RESTORABLE = new RegExp(`^store\\.(${STREAM_NAMES.join('|')})(\\.[\\w-]+){1,2}$`);
/** These belong to the running mesh, not to what it stores. */
const PASSING = /^store\.state\.(lease|staged|restore|mail)\./;

export const adminHandlers: Handlers<'halt' | 'unhalt' | 'backup' | 'restore'> = {
  async halt(core, { reason }, { sender }) {
    const { workers } = core;
    const halt = core.mirror.get('halt')?.halt ?? {
      id: randomUUID(),
      by: sender,
      at: new Date().toISOString(),
      reason,
    };
    await setHalt(core, halt);
    const hasConfirmed = (name: string): boolean =>
      [halt.id, 'local'].includes(workers.beatOf(name)?.halt ?? '') && workers.beatOf(name)?.running === 0;
    let inTurn: string[] = [];
    await pollUntil(
      async () => {
        inTurn = await core.post.agentsInTurn(core.lease.isHeld).catch(() => inTurn);
        for (const name of inTurn) core.hints.publish(jobSubjects.mail(name), { stop: true });
        const awaited = workers.all().filter(({ name, beat }) => beat && !hasConfirmed(name));
        for (const { name } of awaited) core.hints.publish(jobSubjects.stop(name));
        return awaited.length + inTurn.length === 0;
      },
      CONFIRM_WAIT_MS,
      CONFIRM_ASK_EVERY_MS,
    );
    const names = [...new Set([...workers.all().map(({ name }) => name), ...inTurn])];
    const isStill = (name: string): boolean => hasConfirmed(name) && !inTurn.includes(name);
    return { halt, confirmed: names.filter(isStill), unconfirmed: names.filter((name) => !isStill(name)) };
  },

  async unhalt(core) {
    const wasHalted = Boolean(core.mirror.get('halt')?.halt);
    await setHalt(core, null);
    return { was_halted: wasHalted };
  },

  /** The state comes first: a run that leaves it meanwhile is then found in the history. */
  async backup({ streams }, { after = '0:0' }) {
    const [index = 0, lastSeq = 0] = after.split(':').map(Number);
    const name = STREAM_NAMES[index];
    if (!name || !Number.isInteger(lastSeq))
      throw new MeshError('bad_request', '`after` must be the `next` of the page before.');
    const messages = [];
    let [seq, chars] = [lastSeq, 0];
    while (messages.length < RECORDS_PER_PAGE && chars < PAGE_CHARS) {
      const message = await streams.from(name, seq + 1);
      if (!message) break;
      messages.push(message);
      [seq, chars] = [message.seq, chars + message.data.length];
    }
    const page = pageOf(messages);
    const isFull = page.length < messages.length || messages.length >= RECORDS_PER_PAGE || chars >= PAGE_CHARS;
    const next = isFull
      ? `${index}:${page.at(-1)?.seq ?? seq}`
      : index + 1 < STREAM_NAMES.length
        ? `${index + 1}:0`
        : null;
    return {
      records: page.filter(({ subject }) => !PASSING.test(subject)).map(({ subject, data }) => ({ subject, data })),
      next,
    };
  },

  async restore(core, params) {
    const { streams, mirror } = core;
    checkRestore(core, params);
    const started = mirror.get('restore');
    let catalog = started?.id === params.id ? started.catalog : undefined;
    // The catalog is held back, so that no job fires before its last slot and its history are in place.
    for (const { subject, data } of params.records) if (subject === stateSubject('catalog', ONLY)) catalog = data;
    if (!(await mirror.put('restore', ONLY, { id: params.id, catalog, isDone: false })))
      throw new StoreUnavailable('another restore is under way');
    for (const { subject, data } of params.records)
      if (subject !== stateSubject('catalog', ONLY)) await streams.put(subject, data);
    if (params.last) {
      if (catalog !== undefined) await streams.put(stateSubject('catalog', ONLY), catalog);
      await mirror.put('restore', ONLY, { id: params.id, isDone: true });
      core.hints.publish(STORED_SUBJECT);
    }
    return { written: params.records.length };
  },
};

async function setHalt({ mirror, workers, hints }: Core, halt: Halt | null): Promise<void> {
  if (!(await mirror.put('halt', ONLY, { halt })))
    throw new StoreUnavailable('someone else halted or resumed at the same moment');
  for (const { name } of workers.all()) hints.publish(jobSubjects.stop(name));
}

function checkRestore({ catalog, mirror }: Core, { id, records }: CallParams<'restore'>): void {
  const started = mirror.get('restore');
  const hasOwnHistory = mirror.all('job').size > 0 && !(started?.id === id && !started.isDone);
  if (catalog.jobs.size > 0 || hasOwnHistory)
    throw new MeshError('failed', 'This store has jobs or their history already. Nothing was restored.', {
      nextStep: 'Restore to a server with an empty store.',
    });
  for (const { subject, data } of records) {
    if (!RESTORABLE.test(subject) || PASSING.test(subject) || parseJson(data) === undefined)
      throw new MeshError('bad_request', 'The backup holds a record that no backup could.', {
        nextStep: 'Use another copy.',
      });
    if (isNewerFormat(parseJson(data)))
      throw new MeshError('failed', 'The backup was made by a newer agent-cpr.', {
        nextStep: 'Upgrade this orchestrator first.',
      });
  }
}
