import type { MeshEvent } from '@agent-cpr/protocol';
import type { Caller } from '../caller.ts';
import type { CronOptions } from './types.ts';

const EVENTS_MAX = 20_000;
const PAGE_EVENTS = 300;

export async function eventsSince(
  caller: Caller,
  since: Date,
  { limit = EVENTS_MAX, ...options }: CronOptions & { limit?: number } = {},
): Promise<MeshEvent[]> {
  let events: MeshEvent[] = [];
  let before: number | undefined;
  do {
    const page = await caller.call('events', { limit: PAGE_EVENTS, before }, options);
    const recent = page.events.filter(({ at }) => Date.parse(at) >= since.getTime());
    events = [...recent, ...events];
    // Hosts' clocks differ, so one old event does not end the search.
    before = recent.length > 0 ? page.next : undefined;
  } while (before !== undefined && events.length < limit);
  return events.slice(-limit);
}
