import type { ClusterSettings } from '../login.ts';

export type Policy = Pick<ClusterSettings, 'grace' | 'look_back' | 'events_min'> & { nowMs: number };

type Time = string | null | undefined;

/** A time that is absent or unreadable is long ago. */
export function timeMs(time: Time): number {
  return Date.parse(time ?? '') || 0;
}

export function isPastGrace(time: Time, { nowMs, grace }: Policy): boolean {
  return nowMs - timeMs(time) >= grace;
}

export function isRecent(time: Time, { nowMs, look_back }: Policy): boolean {
  return nowMs - timeMs(time) <= look_back;
}
