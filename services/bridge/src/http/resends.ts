import { createHash } from 'node:crypto';
import type { Task } from '@agent-cpr/calls';
import type { Draft } from './draft.ts';

// A2A lets a client use a message id again. Where that cannot be a resend, the id is stored with a mark.

const MARK = / #again-[\da-f]{16}$/;

export const marked = (id: string, seed: string): string =>
  `${id} #again-${createHash('sha256').update(seed).digest('hex').slice(0, 16)}`;

export const unmarked = (id: string): string => id.replace(MARK, '');

/** The caller has answered or canceled this task's question, so it is not still trying to start the task. */
export function isSpent({ messages, state }: Task): boolean {
  const questionAt = messages.findIndex(({ role }) => role === 'agent');
  return questionAt >= 0 && (state === 'canceled' || messages.slice(questionAt).some(({ role }) => role === 'user'));
}

/** Within a task, a known id with other text is another message. */
export function idWithin({ messages }: Task, { id, text }: Draft): string {
  return messages.some((known) => known.id === id && known.text !== text) ? marked(id, text) : id;
}
