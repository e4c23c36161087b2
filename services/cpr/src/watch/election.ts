import type { Stance } from '@agent-cpr/protocol';

/** Long enough for rival offers to cross, and for a watcher that is already alerting to say so. */
export const OFFER_WINDOW_MS = 500;

export interface Rival {
  name: string;
  stance: Stance['stance'];
}

export interface Candidate {
  name: string;
  isSpeaker: boolean;
  offeredForMs: number;
}

/**
 * Who, of the watchers that can hear each other, speaks for a peer in trouble: whoever does already,
 * else the first by name. Two speakers meet when a partition heals, and the later name gives way.
 */
export function shouldSpeak(self: Candidate, rivals: readonly Rival[]): boolean {
  const speakers = rivals.filter(({ stance }) => stance !== 'offers');
  if (self.isSpeaker) return speakers.every(({ name }) => self.name < name);
  return self.offeredForMs >= OFFER_WINDOW_MS && speakers.length === 0 && rivals.every(({ name }) => self.name < name);
}
