import { randomUUID } from 'node:crypto';
import { TASK_LIMITS } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import { newTaskId, type Call } from './call-store.ts';
import type { Route } from './card.ts';
import type { Desk } from './desk.ts';
import type { Target } from './directory.ts';
import { refresh } from './follow.ts';
import { withMessage } from './progress.ts';
import type { RemoteCallOptions } from './types.ts';

const TURNS_MAX = 20;
const LABEL = /^[\w.:@-]{1,128}$/;

export interface Draft {
  text: string;
  flags: string[];
  options: RemoteCallOptions;
  /** The latest call of the thread that it joins. */
  earlier: Call | undefined;
}

/** Everything that can refuse a message before the peer is contacted. */
export async function draftMessage(
  desk: Desk,
  target: Target,
  text: string,
  options: RemoteCallOptions,
): Promise<Draft> {
  const refusal = (why: string, nextStep?: string): MeshError =>
    new MeshError('bad_request', `${why} Nothing was sent.`, { nextStep });
  if (text.trim() === '') throw refusal('The message is empty.');
  if (text.length > TASK_LIMITS.textChars) throw refusal(`A message has at most ${TASK_LIMITS.textChars} characters.`);
  const labels = [options.context, options.reply_to_task_id].filter((label) => label !== undefined);
  const labelsOut = await desk.guard.check({ text: labels.join('\n') });
  const checked = await desk.guard.check({ text });
  if (checked.withheld)
    throw new MeshError('forbidden', `The message was held back. ${checked.withheld} Nothing was sent.`);
  if (!labels.every((label) => LABEL.test(label)) || labelsOut.flags.length > 0)
    throw refusal('The id of a task or a thread is 1 to 128 of A-Z a-z 0-9 _ . : @ -, and holds no secret.');

  const earlier = await earlierCall(desk, target, options);
  if (earlier && earlier.url !== target.url) throw refusal(`Task ${earlier.task} is with ${earlier.peer}.`);
  const turnsMax = desk.config.messages?.turns ?? TURNS_MAX;
  if (earlier && earlier.turn >= turnsMax)
    throw new MeshError('limit_reached', `This thread has had its ${turnsMax} turns. Nothing was sent.`, {
      nextStep: 'End the exchange here. The limit is messages.turns in the config.',
    });
  return { text: checked.text, flags: checked.flags, options, earlier };
}

async function earlierCall(desk: Desk, target: Target, options: RemoteCallOptions): Promise<Call | undefined> {
  const named = options.task === undefined ? undefined : await refresh(desk, options.task);
  const context = named?.context ?? options.context;
  if (context === undefined || named?.state === 'input-required') return named;
  const url = named?.url ?? target.url;
  const thread = (await desk.store.list('calls')).filter((call) => call.url === url && call.context === context);
  return thread.sort((one, other) => other.turn - one.turn)[0];
}

/** The call as it is stored before it is sent. */
export function composeCall(desk: Desk, target: Target, route: Route, { text, flags, options, earlier }: Draft): Call {
  const at = new Date().toISOString();
  const open = earlier && earlier.task === options.task && earlier.state === 'input-required' ? earlier : undefined;
  const task = open?.task ?? newTaskId();
  const call: Call = {
    task,
    route,
    sender: desk.sender,
    peer: target.name,
    url: target.url,
    context: earlier?.context ?? options.context ?? task,
    turn: (earlier?.turn ?? 0) + 1,
    theirs: open?.theirs ?? { context: earlier?.theirs.context },
    intent: options.intent ?? 'consultation',
    expected_action: options.expected_action ?? 'reply',
    reply_to_task_id: options.reply_to_task_id,
    messages: open?.messages ?? [],
    flags: [...new Set([...(open?.flags ?? []), ...flags])],
    state: 'submitted',
    answer: null,
    reason: null,
    contact_at: null,
    created_at: open?.created_at ?? at,
    updated_at: at,
    sending_until_ms: 0,
    waiting_until_ms: 0,
    is_seen: false,
    is_kept: false,
  };
  return withMessage(call, { id: randomUUID(), role: 'user', text, at });
}
