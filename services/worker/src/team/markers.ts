import { spawn } from 'node:child_process';
import { TEAM_LIMITS } from '@agent-cpr/calls';
import { ownProgram, sweepMarked } from '@agent-cpr/proc';

/** Each member has a mark of its own, since its end takes along every process with that mark. */
export const memberMarker = (token: string, index: number): string => `${token}-m${index}`;

/** Ends every process of a session. True when nothing remains. */
export async function sweepSession(token: string, runAs: string | undefined): Promise<boolean> {
  const members = Array.from({ length: TEAM_LIMITS.members }, (_, index) => memberMarker(token, index));
  return (await Promise.all([token, ...members].map((marker) => sweepMarked(marker, runAs)))).every(Boolean);
}

/**
 * Leaves a shell waiting on a pipe from this process. However this process dies, the kernel closes the pipe, and
 * the shell sweeps the session, so that no member spends unwatched. Returns what sends it away.
 */
export function postGuard(token: string, runAs: string | undefined, onError: (error: Error) => void): () => void {
  const guard = spawn('/bin/sh', ['-c', 'read -r _ || exec "$@"', 'cpr-guard', ...ownProgram('sweep')], {
    env: { PATH: process.env.PATH, CPR_SWEEP: token, CPR_SWEEP_AS: runAs },
    cwd: '/',
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  guard.on('error', onError);
  guard.stdin.on('error', onError);
  return () => void guard.stdin.end('\n');
}
