import { MeshError } from '@agent-cpr/protocol';

export const DAY_MS = 86_400_000;

export interface Slots {
  first: number | undefined;
  latest: number[];
  count: number;
}

/** When a job's slots fall. */
export interface Schedule {
  readonly isOneShot: boolean;
  readonly inWords: string;
  /** The first slot later than `afterMs`, or undefined when there is none. */
  next(afterMs: number): number | undefined;
  /** The slots in (afterMs, untilMs]: the first, the latest `keep` in order, and how many there are. */
  between(afterMs: number, untilMs: number, keep: number): Slots;
}

export function badSchedule(message: string, nextStep: string): MeshError {
  return new MeshError('bad_request', message, { nextStep });
}
