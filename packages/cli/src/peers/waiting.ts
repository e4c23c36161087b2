import type { MeshPeer, Task } from '@agent-cpr/client';
import { oneLine } from '../style.ts';
import { localTime, relativeTime } from '../times.ts';
import type { Session } from './session.ts';

const LOOK_MS = 2000;

/** Why a message is not being taken, and until when it waits. Nothing when its receiver is ready, or that is not known. */
export async function whyItWaits({ mesh }: Session, { state, to, expires_at }: Task): Promise<string | undefined> {
  if (state !== 'submitted') return undefined;
  const peers = await mesh.list({ timeoutMs: LOOK_MS }).catch(() => []);
  const peer = peers.find(({ name }) => name === to);
  const obstacle = peer && obstacleOf(peer);
  return (
    obstacle &&
    `${obstacle} The message waits until ${localTime(expires_at)} (${relativeTime(expires_at, Date.now())}).`
  );
}

function obstacleOf({ name, state, seen_at, problem }: MeshPeer): string | undefined {
  if (state === 'unseen') return `${name}'s bridge has not been seen yet.`;
  if (state === 'down')
    return `${name}'s bridge is down${seen_at ? `, last seen ${relativeTime(seen_at, Date.now())}` : ''}.`;
  return problem && `${name} is not ready: ${oneLine(problem).replace(/[^.!?]$/, '$&.')}`;
}
