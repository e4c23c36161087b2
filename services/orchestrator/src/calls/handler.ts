import type { CallParams, CallResult, Verb } from '@agent-cpr/calls';
import { likelyMeant, MeshError } from '@agent-cpr/protocol';
import type { Core } from '../core.ts';
import type { StoredJob } from '../store/kinds.ts';
import type { Reach } from './rights.ts';

/** Replies stay well below the server's usual max_payload of 1 MiB. */
const PAGE_BYTES = 600 * 1024;

export interface Caller {
  sender: string;
  reach: Reach;
  /** Throws once it has given up. A change that loses a race is planned again, perhaps after a freeze, so each try asks. */
  requireWaiting(): void;
}

/** When a handler is called, the caller has been admitted and the mirror is current. */
export type Handlers<Names extends Verb> = {
  [Name in Names]: (
    core: Core,
    params: CallParams<Name>,
    caller: Caller,
  ) => Promise<CallResult<Name>> | CallResult<Name>;
};

export function requireJob({ catalog }: Core, name: string): StoredJob {
  const job = catalog.jobs.get(name);
  if (job) return job;
  const meant = likelyMeant(name, [...catalog.jobs.keys()]);
  throw new MeshError('not_found', `There is no job ${name}.`, {
    nextStep: meant ? `Did you mean ${meant}?` : 'cpr cron list',
  });
}

/** As many from the start as fit in one reply, and always the first. */
export function pageOf<Item>(items: Iterable<Item>): Item[] {
  const page: Item[] = [];
  let bytes = 0;
  for (const item of items) {
    bytes += Buffer.byteLength(JSON.stringify(item));
    if (bytes > PAGE_BYTES && page.length > 0) break;
    page.push(item);
  }
  return page;
}
