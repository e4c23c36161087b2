import { RequestMalformedError } from '@a2a-js/sdk/errors';
import { Role, type Message, type Part } from '@a2a-js/sdk';
import { EXPECTED_ACTIONS, INTENTS, type CallInput, type TaskPart } from '@agent-cpr/calls';

export type Draft = Omit<CallInput<'send-task'>, 'to' | 'caller' | 'wait_ms'>;

/** The plugin's labels. A value that is not known counts as none, and a claimed `sender_name` is never believed. */
export function labelsOf(
  metadata: Record<string, unknown> | null | undefined,
): Pick<Draft, 'intent' | 'expected_action' | 'reply_to_task_id'> {
  const { intent, expected_action, reply_to_task_id } = metadata ?? {};
  const replyTo = typeof reply_to_task_id === 'string' ? reply_to_task_id : '';
  return {
    intent: INTENTS.find((known) => known === intent) ?? 'unknown',
    expected_action: EXPECTED_ACTIONS.find((known) => known === expected_action) ?? 'reply',
    reply_to_task_id: /^[\w.:@-]{1,64}$/.test(replyTo) ? replyTo : undefined,
  };
}

function partOf({ content, filename, mediaType }: Part): TaskPart {
  if (!content) throw new RequestMalformedError('A part has no content.');
  const value: unknown = content.$case === 'raw' ? Buffer.from(content.value).toString('base64') : content.value;
  return { [content.$case]: value, filename: filename || undefined, media_type: mediaType || undefined };
}

/** Text parts become the text, joined by line ends. The others are kept beside it. */
export function contentOf(all: TaskPart[]): Pick<Draft, 'text' | 'parts'> {
  const parts = all.filter((part) => part.text === undefined);
  return { text: all.flatMap((part) => part.text ?? []).join('\n'), parts: parts.length > 0 ? parts : undefined };
}

export function isBlank({ text, parts }: Pick<Draft, 'text' | 'parts'>): boolean {
  return !text.trim() && !parts;
}

export function draftOf(message: Message | undefined): Draft {
  if (!message?.messageId) throw new RequestMalformedError('The message needs a messageId.');
  if (message.role !== Role.ROLE_USER) throw new RequestMalformedError("The message's role must be that of a user.");
  const content = contentOf(message.parts.map(partOf));
  if (isBlank(content)) throw new RequestMalformedError('The message is empty.');
  return {
    id: message.messageId,
    ...content,
    ...labelsOf(message.metadata),
    context: message.contextId || undefined,
    task: message.taskId || undefined,
  };
}
