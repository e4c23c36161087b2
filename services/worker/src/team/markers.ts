import { TEAM_LIMITS } from '@agent-cpr/calls';
import { sweepMarked } from '@agent-cpr/proc';

/** Each member has a mark of its own, since its end takes along every process with that mark. */
export const memberMarker = (token: string, index: number): string => `${token}-m${index}`;

/** Ends every process of a session. True when nothing remains. */
export async function sweepSession(token: string, runAs: string | undefined): Promise<boolean> {
  const members = Array.from({ length: TEAM_LIMITS.members }, (_, index) => memberMarker(token, index));
  return (await Promise.all([token, ...members].map((marker) => sweepMarked(marker, runAs)))).every(Boolean);
}
