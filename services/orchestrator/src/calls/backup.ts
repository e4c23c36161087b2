import { jobSubjects, type CallParams } from '@agent-cpr/calls';
import { MeshError, parseJson } from '@agent-cpr/protocol';
import type { Core } from '../core.ts';
import { ONLY, stateSubject } from '../store/mirror.ts';
import { isFromNewerVersion } from '../store/records.ts';
import { StoreUnavailable, STREAM_NAMES } from '../store/streams.ts';
import { pageOf, type Handlers } from './handler.ts';

const RECORDS_PER_PAGE = 1000;
const PAGE_CHARS = 400 * 1024;
const RESTORABLE = new RegExp(`^store\\.(${STREAM_NAMES.join('|')})(\\.[\\w-]+){1,2}$`);
/** These belong to the running mesh, not to what it stores. */
const PASSING = /^store\.state\.(lease|staged|restore|mail|removals)\./;

export const backupHandlers: Handlers<'backup' | 'restore'> = {
  /** The state comes first: a run that leaves it meanwhile is then found in the history. */
  async backup({ streams }, { after = '0:0' }) {
    const [index = 0, lastSeq = 0] = after.split(':').map(Number);
    const name = STREAM_NAMES[index];
    if (!name || !Number.isSafeInteger(lastSeq) || lastSeq < 0)
      throw new MeshError('bad_request', '`after` must be the `next` of the page before.', {
        nextStep: 'Leave it out, to start over.',
      });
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
    const nextStream = index + 1 < STREAM_NAMES.length ? `${index + 1}:0` : null;
    const next = isFull ? `${index}:${page.at(-1)?.seq ?? seq}` : nextStream;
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
      core.hints.publish(jobSubjects.stored);
    }
    return { written: params.records.length };
  },
};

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
    if (isFromNewerVersion(parseJson(data)))
      throw new MeshError('failed', 'The backup was made by a newer agent-cpr.', {
        nextStep: 'Upgrade this orchestrator first.',
      });
  }
}
