import { setTimeout as sleep } from 'node:timers/promises';
import { isAtRest, isFinal } from '@agent-cpr/calls';
import { formatDuration, MeshError, messageOf } from '@agent-cpr/protocol';
import type { Call } from './call-store.ts';
import { askPeer, type Requests } from './channel.ts';
import { explained, type Desk } from './desk.ts';
import { keepOnMesh } from './mesh-link.ts';
import { failed, withReply } from './progress.ts';
import type { Reply } from './reply.ts';
import type { WaitOptions } from './types.ts';
import { isRpcError, RPC } from './rpc.ts';

const POLL_MS = { first: 50, firstLegacy: 1000, last: 5000 };
const REQUEST_MS = 10_000;
const EXPIRY_MS = 86_400_000;
/** A request that was cut short may take this long to show at the peer. */
const ARRIVAL_MS = 30_000;

const now = (): string => new Date().toISOString();

/** Asks the peer about a call's task, at the address and with the token that the config has now. */
export async function askAbout(
  desk: Desk,
  call: Call,
  request: Exclude<keyof Requests, 'send'>,
  signal?: AbortSignal,
): Promise<Reply> {
  const { id } = call.theirs;
  if (id === undefined) throw new MeshError('busy', `${call.peer} has not answered the request yet.`);
  const target = desk.target(call.peer);
  const route = target.url === call.url ? call.route : { ...call.route, endpoint: target.url };
  try {
    return await askPeer(target, route, { timeoutMs: REQUEST_MS, signal }, (requests) => requests[request](id));
  } catch (error) {
    if (isRpcError(error, RPC.noTask)) return { state: 'unknown', text: '' };
    throw explained(desk, error);
  }
}

/** One look at the peer. Trouble in reaching it does not end the task, and is given as its `reason`. */
export async function refresh(desk: Desk, id: string, signal?: AbortSignal): Promise<Call> {
  const call = await desk.store.read(id);
  if (isFinal(call.state) || Date.now() < call.sending_until_ms) return call;
  if (call.theirs.id === undefined)
    return desk.store.save(failed(call, 'The peer never answered the request, so the outcome is unknown.', now()));
  const reply = await askAbout(desk, call, 'get', signal).catch((error: unknown) => messageOf(error));
  const latest = await desk.store.read(id);
  if (signal?.aborted || latest.turn !== call.turn || isFinal(latest.state)) return latest;

  const ageMs = Date.now() - Date.parse(latest.updated_at);
  if (typeof reply !== 'string' && reply.state === 'unknown' && latest.contact_at === null && ageMs < ARRIVAL_MS)
    return { ...latest, reason: 'The peer has not confirmed that the message arrived.' };
  const next = typeof reply === 'string' ? { ...latest, reason: reply } : withReply(latest, reply, desk.admit, now());
  const expiryMs = desk.config.messages?.expire_after ?? EXPIRY_MS;
  if (next.state !== latest.state) return desk.store.save(next);
  if (ageMs > expiryMs)
    return desk.store.save(failed(next, `Nothing came of it within ${formatDuration(expiryMs)}.`, now()));
  return next;
}

/** Polls until the call is at rest or the wait is over. The plugin allows 20 requests a minute, polls included. */
export async function follow(desk: Desk, first: Call, { waitMs = 0, signal }: WaitOptions): Promise<Call> {
  const endMs = Date.now() + waitMs;
  let call = first;
  let pauseMs = call.route.dialect === 'legacy' ? POLL_MS.firstLegacy : POLL_MS.first;
  while (!isAtRest(call.state) && Date.now() < endMs && !signal?.aborted) {
    await sleep(Math.min(pauseMs, endMs - Date.now()), undefined, { signal }).catch(() => undefined);
    pauseMs = Math.min(pauseMs * 1.5, POLL_MS.last);
    call = await refresh(desk, call.task, signal);
  }
  return call;
}

/** Notes who has the outcome. A call stays due until its sender and the orchestrator both do. */
export async function settle(desk: Desk, call: Call, { isSeen }: { isSeen: boolean }): Promise<Call> {
  if (!isAtRest(call.state) || call.sender !== desk.sender) return call;
  const is_kept = call.is_kept || (await keepOnMesh(desk.askMesh, call));
  const is_seen = call.is_seen || isSeen;
  if ((await desk.store.read(call.task)).turn !== call.turn) return call;
  if (is_kept !== call.is_kept || is_seen !== call.is_seen) await desk.store.save({ ...call, is_kept, is_seen });
  if (is_kept && is_seen) await desk.store.setDue(call.task, false);
  return call;
}
