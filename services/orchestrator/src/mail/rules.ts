import { createHash } from 'node:crypto';
import { isFinal, TASK_LIMITS, taskSchema, type CallParams, type Task, type TurnResult } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';
import { isoOf } from '../time.ts';

/** An asker between two polls is still waiting. */
const LATE_AFTER_MS = 3000;
const OUTCOME_UNKNOWN = 'The outcome is unknown: the agent may have acted on it.';

export const letterSchema = taskSchema.extend({
  /** Its place in its receiver's queue. */
  queuedMs: z.number(),
  /** The claim of a turn whose end has not been heard. */
  token: z.string().optional(),
  /** That of a turn which was given up, and whose result may still come. */
  lostToken: z.string().optional(),
  /** When its answer goes to the asker as a message, unless the asker has fetched it. */
  lateAtMs: z.number().optional(),
});
/** A task as it is stored. Each rule gives the next version, or the same object when nothing changes. */
export type Letter = z.infer<typeof letterSchema>;
export type Draft = Omit<CallParams<'send-task'>, 'wait_ms' | 'will_confirm' | 'caller'>;

export function idOf(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 24);
}

export const needsAttention = ({ state, token, lateAtMs }: Letter): boolean =>
  !isFinal(state) || token !== undefined || lateAtMs !== undefined;

export function viewOf(letter: Letter): Task {
  const view: Partial<Letter> = { ...letter, queuedMs: undefined, token: undefined, lostToken: undefined };
  return { ...view, lateAtMs: undefined } as Task;
}

function changed(letter: Letter, nowMs: number, change: Partial<Letter>): Letter {
  return { ...letter, ...change, version: letter.version + 1, updated_at: isoOf(nowMs) };
}

export interface Posting {
  from: string;
  context: string | undefined;
  hops: number;
  nowMs: number;
  expiryMs: number;
}

export function newLetter(draft: Draft, { from, context, hops, nowMs, expiryMs }: Posting): Letter {
  const { to, id, text, parts, intent, expected_action, reply_to_task_id, labels } = draft;
  const task = idOf(from, to, id);
  const at = isoOf(nowMs);
  return {
    task,
    from,
    to,
    context: context ?? task,
    state: 'submitted',
    version: 1,
    kind: 'message',
    intent,
    expected_action,
    reply_to_task_id,
    hops,
    labels,
    answer: null,
    reason: null,
    messages: [{ id, role: 'user', text, parts, at }],
    created_at: at,
    updated_at: at,
    expires_at: isoOf(nowMs + expiryMs),
    queuedMs: nowMs,
  };
}

export const hasMessage = ({ messages }: Letter, id: string): boolean =>
  messages.some((message) => message.role === 'user' && message.id === id);

export function continued(letter: Letter, { id, text, parts }: Draft, { hops, nowMs, expiryMs }: Posting): Letter {
  if (hasMessage(letter, id)) return letter;
  if (letter.state !== 'input-required')
    throw new MeshError('failed', `Task ${letter.task} is ${letter.state}, and waits for no input.`, {
      nextStep: 'Send a new message, as a reply to it.',
    });
  const next = changed(letter, nowMs, {
    state: 'submitted',
    hops,
    queuedMs: nowMs,
    expires_at: isoOf(nowMs + expiryMs),
    answer: null,
    messages: [...letter.messages, { id, role: 'user', text, parts, at: isoOf(nowMs) }],
    lateAtMs: undefined,
  });
  if (bytesOf(next) > TASK_LIMITS.taskBytes - TASK_LIMITS.messageBytes)
    throw new MeshError('limit_reached', `Task ${letter.task} has no room for another message.`, {
      nextStep: 'Send a new message, as a reply to it.',
    });
  return next;
}

export const bytesOf = (value: object): number => Buffer.byteLength(JSON.stringify(value));

export function claimed(letter: Letter, token: string, nowMs: number): Letter {
  return letter.state === 'submitted' ? changed(letter, nowMs, { state: 'working', token }) : letter;
}

/** A turn in progress keeps its token, so that its bridge is told to stop. */
export function ended(
  letter: Letter,
  state: 'canceled' | 'rejected' | 'failed',
  reason: string,
  nowMs: number,
): Letter {
  return isFinal(letter.state) ? letter : changed(letter, nowMs, { state, reason });
}

export function finished(letter: Letter, result: TurnResult, nowMs: number, expiryMs: number): Letter {
  const { token, state, answer, artifacts, reason, flags, labels } = result;
  if (letter.token !== token && letter.lostToken !== token) return letter;
  const released = { ...letter, token: undefined, lostToken: undefined };
  if (letter.state === 'canceled' || (letter.lostToken && ['not_started', 'input-required'].includes(state)))
    return released;
  if (state === 'not_started') return changed(released, nowMs, { state: 'submitted' });
  if (bytesOf({ answer, artifacts }) > TASK_LIMITS.messageBytes)
    return changed(released, nowMs, {
      state: 'failed',
      reason: `The answer was over ${TASK_LIMITS.messageBytes / 1024} KiB.`,
    });
  const said = { id: `${letter.task}-${letter.messages.length}`, role: 'agent', at: isoOf(nowMs) } as const;
  return changed(released, nowMs, {
    state,
    answer: answer ?? null,
    artifacts,
    reason: reason ?? null,
    flags,
    labels: labels ? { ...labels, ...letter.labels } : letter.labels,
    messages: answer === undefined ? letter.messages : [...letter.messages, { ...said, text: answer }],
    expires_at: state === 'input-required' ? isoOf(nowMs + expiryMs) : letter.expires_at,
  });
}

/** Its bridge has died or gone silent. It is never tried again. */
export function abandoned(letter: Letter, token: string, cause: string, nowMs: number): Letter {
  if (letter.token !== token) return letter;
  const released = { ...letter, token: undefined };
  if (isFinal(letter.state)) return released;
  return changed(released, nowMs, { state: 'failed', reason: `${cause} ${OUTCOME_UNKNOWN}`, lostToken: token });
}

export function expired(letter: Letter, nowMs: number): Letter {
  if (letter.state === 'working' || nowMs < Date.parse(letter.expires_at)) return letter;
  const whose = letter.state === 'submitted' ? `${letter.to} did not take it` : `${letter.from} gave no more input`;
  return ended(letter, 'failed', `It expired: ${whose} by ${letter.expires_at}.`, nowMs);
}

/** Marks an answer that has just come, and that an asking agent is not there to take. */
export function owedLate(before: Letter, after: Letter, nowMs: number): Letter {
  const isNews = after.version > before.version && !['submitted', 'working', 'canceled'].includes(after.state);
  const isWanted = after.kind === 'message' && after.expected_action !== 'acknowledge';
  return isNews && isWanted ? { ...after, lateAtMs: nowMs + LATE_AFTER_MS } : after;
}

export function lateAnswer(letter: Letter, nowMs: number, expiryMs: number): Letter {
  const { task, from, to, state, answer, reason, context, hops, version } = letter;
  const text = state === 'completed' ? (answer ?? '') : `The task is ${state}. ${answer ?? reason ?? ''}`;
  const draft: Draft = {
    to: from,
    id: `answer ${task} ${version}`,
    text: text.slice(0, TASK_LIMITS.textChars),
    intent: 'notification',
    expected_action: 'acknowledge',
    reply_to_task_id: task,
  };
  return { ...newLetter(draft, { from: to, context, hops, nowMs, expiryMs }), kind: 'answer' };
}
