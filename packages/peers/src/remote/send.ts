import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { Call } from './call-store.ts';
import { findRoute } from './card.ts';
import { askPeer, type Outgoing } from './channel.ts';
import { composeCall, draftMessage } from './compose.ts';
import { explained, type Desk } from './desk.ts';
import type { Target } from './directory.ts';
import { follow, refresh } from './follow.ts';
import { refuseWhileHalted } from './mesh-link.ts';
import { failed, withReply } from './progress.ts';
import type { Dialect, RemoteCallOptions } from './types.ts';
import { isInDoubt, isRpcError, RPC, type Patience } from './rpc.ts';

const CALLS_PER_MINUTE = 30;
const DIALECTS: Dialect[] = ['0.3', '1.0', 'legacy'];
const CARD_MS = 10_000;
/** A legacy peer holds the request until it has the answer, but takes our id for the task, so we may hang up and poll. */
const HOLD_LEGACY_MS = 1500;
/** Others name the task in their response, and some ignore the wish to have that at once. */
const HOLD_MS = 15_000;
const LINGER_MS = 330_000;
/** Covers the poll that is under way when a wait ends. */
const SLACK_MS = 15_000;

/** With `lingers`, the request stays open after the wait is over, and its response is stored when it comes. */
export async function callPeer(
  desk: Desk,
  { peer, text, lingers }: { peer: string; text: string; lingers: boolean },
  options: RemoteCallOptions,
): Promise<Call> {
  const { waitMs = 0, signal } = options;
  const endMs = Date.now() + waitMs;
  const target = desk.target(peer);
  const draft = await draftMessage(desk, target, text, options);
  await refuseWhileHalted(desk.config, desk.askMesh);
  if (!(await desk.store.takePlace(CALLS_PER_MINUTE, 60_000)))
    throw new MeshError('limit_reached', `Remote peers get ${CALLS_PER_MINUTE} calls a minute. Nothing was sent.`, {
      nextStep: 'Try again in a minute.',
    });
  await desk.store.prune();
  const route = draft.earlier?.route ?? (await findRoute(target, { timeoutMs: CARD_MS, signal }));
  const call = { ...composeCall(desk, target, route, draft), waiting_until_ms: endMs + SLACK_MS };
  const before = call.task === draft.earlier?.task ? draft.earlier : undefined;

  const patienceFor = (dialect: Dialect): Patience & { timeoutMs: number } => {
    const leftMs = endMs - Date.now();
    if (dialect === 'legacy') return { timeoutMs: Math.max(leftMs, HOLD_LEGACY_MS), signal };
    return lingers ? { timeoutMs: LINGER_MS } : { timeoutMs: Math.max(leftMs, HOLD_MS), signal };
  };
  let isAwaited = true;
  const sent = send(desk, target, call, patienceFor).catch(async (thrown: unknown) => {
    const error = explained(desk, thrown);
    await desk.store.save(before ?? failed(call, messageOf(error), new Date().toISOString()));
    if (isAwaited) await desk.store.setDue(call.task, false);
    throw error;
  });
  const first = await (lingers ? within(sent, Math.max(endMs - Date.now(), HOLD_MS)) : sent);
  isAwaited = false;
  return follow(desk, first ?? call, { waitMs: endMs - Date.now(), signal });
}

/** Throws only when the peer has refused the message, or cannot have had it. */
async function send(
  desk: Desk,
  target: Target,
  draft: Call,
  patienceFor: (dialect: Dialect) => Patience & { timeoutMs: number },
): Promise<Call> {
  // Cards are wrong at times. A peer that does not know a method has done nothing, so the next may be tried.
  for (const dialect of new Set([draft.route.dialect, ...DIALECTS])) {
    const patience = patienceFor(dialect);
    const route = { ...draft.route, dialect };
    const { id = draft.task, context = draft.context } = draft.theirs;
    const theirs = dialect === 'legacy' ? { id, context } : draft.theirs;
    const holdMs = dialect === 'legacy' ? HOLD_LEGACY_MS : patience.timeoutMs;
    const call = await desk.store.save({ ...draft, route, theirs, sending_until_ms: Date.now() + holdMs });
    await desk.store.setDue(call.task, true);
    const message = await outgoing(desk, call);
    const reply = await askPeer(target, route, patience, (requests) => requests.send(message)).catch(
      (error: unknown) => {
        if (isRpcError(error, RPC.noMethod)) return 'unspoken' as const;
        if (isInDoubt(error)) return 'in doubt' as const;
        throw error;
      },
    );
    if (reply === 'unspoken') continue;
    if (reply !== 'in doubt') return desk.store.save(withReply(call, reply, desk.admit, new Date().toISOString()));
    await desk.store.save({ ...call, sending_until_ms: 0 });
    return refresh(desk, call.task, patience.signal);
  }
  throw new MeshError('foreign_reply', `${target.name} knows the send method of no A2A dialect.`, {
    nextStep: 'Check its URL.',
  });
}

async function outgoing(desk: Desk, call: Call): Promise<Outgoing> {
  const { id = call.task, text = '' } = call.messages.at(-1) ?? {};
  const { intent, expected_action, reply_to_task_id: replyTo } = call;
  const theirId = replyTo && ((await desk.store.find(replyTo))?.theirs.id ?? replyTo);
  const labels = { intent, expected_action, context_scope: 'full', sender_name: desk.ownName };
  const metadata = { ...labels, ...(theirId && { reply_to_task_id: theirId }) };
  return { messageId: id, text, metadata, taskId: call.theirs.id, contextId: call.theirs.context };
}

/** Undefined if it takes longer. It goes on all the same, and a later failure shows when its task is fetched. */
function within<Value>(work: Promise<Value>, ms: number): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, undefined);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
