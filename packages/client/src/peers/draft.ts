import { randomUUID } from 'node:crypto';
import { TASK_LIMITS, taskDraftSchema, taskIdSchema, type CallInput } from '@agent-cpr/calls';
import { MeshError, requireAgentName } from '@agent-cpr/protocol';
import type { MessageOptions } from './types.ts';

export type Draft = CallInput<'send-task'>;

/** What is sent, or a `usage` error. */
export function draftOf(to: string, text: string, options: MessageOptions): Draft {
  requireAgentName(to);
  const { id = randomUUID(), intent, context, task, parts } = options;
  if (text.trim() === '' && !parts?.length) throw new MeshError('usage', 'The message is empty. Nothing was sent.');
  if (
    text.length > TASK_LIMITS.textChars ||
    Buffer.byteLength(JSON.stringify([text, parts])) > TASK_LIMITS.messageBytes
  )
    throw new MeshError(
      'usage',
      `A message has at most ${TASK_LIMITS.textChars} characters and ${TASK_LIMITS.messageBytes / 1024} KiB. Nothing was sent.`,
      { nextStep: 'Send the part that matters, or say where the rest can be read.' },
    );
  const read = taskDraftSchema.safeParse({
    ...{ to, id, text, parts, intent, context, task },
    expected_action: options.expectedAction,
    reply_to_task_id: options.replyTo,
    expires_in_ms: options.expiresInMs,
  });
  if (read.success) return read.data;
  const [issue] = read.error.issues;
  throw new MeshError('usage', `The message's ${issue?.path.join('.') ?? 'form'} is wrong: ${issue?.message ?? ''}.`);
}

export function requireTaskId(id: string): string {
  if (taskIdSchema.safeParse(id).success) return id;
  throw new MeshError('usage', `${JSON.stringify(id)} cannot be a task's id.`, {
    nextStep: 'Use the id that `cpr ask` or `cpr tell` printed.',
  });
}
