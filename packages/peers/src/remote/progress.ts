import { isAtRest, isFinal, REASON_CHARS_MAX, TASK_LIMITS } from '@agent-cpr/calls';
import type { Call } from './call-store.ts';
import type { Screened } from './desk.ts';
import type { Reply } from './reply.ts';

const MESSAGES_BYTES_MAX = 400 * 1024;
const FLAGS_MAX = 32;

/** The call once its peer has said this. */
export function withReply(call: Call, reply: Reply, admit: (text: string) => Screened, at: string): Call {
  if (reply.state === 'unknown')
    return failed(call, 'The peer does not know this task. It may have restarted, so the outcome is unknown.', at);
  const theirs = { ...call.theirs, id: reply.id ?? call.theirs.id, context: reply.context ?? call.theirs.context };
  // Just after it was answered, a peer may still show the same question.
  const isOldQuestion = reply.question !== undefined && reply.question === call.theirs.question;
  const state = isOldQuestion && call.state !== 'input-required' ? 'working' : reply.state;
  const heard = { ...call, theirs, state, reason: null, contact_at: at, sending_until_ms: 0 };
  if (state === call.state) return heard;
  if (!isAtRest(state)) return { ...heard, updated_at: at };

  const admitted = admit(reply.text.slice(0, TASK_LIMITS.textChars * 2));
  const text = admitted.text.slice(0, TASK_LIMITS.textChars);
  const cut = text.length < admitted.text.length ? ['truncated'] : [];
  const flags = [...new Set([...call.flags, ...admitted.flags, ...cut])].slice(0, FLAGS_MAX);
  const rested = { ...heard, flags, updated_at: at, is_seen: false, is_kept: false };
  if (isFinal(state) && state !== 'completed') return { ...rested, reason: text.slice(0, REASON_CHARS_MAX) || null };
  const answered = withMessage(rested, { id: `${call.task}-${call.turn}-answer`, role: 'agent', text, at });
  return { ...answered, answer: text, theirs: { ...theirs, question: reply.question } };
}

export function failed(call: Call, reason: string, at: string): Call {
  return { ...call, state: 'failed', reason, updated_at: at, is_seen: false, is_kept: false };
}

/** The oldest messages make room. */
export function withMessage(call: Call, message: Call['messages'][number]): Call {
  const messages = [...call.messages, message];
  while (messages.length > 1 && Buffer.byteLength(JSON.stringify(messages)) > MESSAGES_BYTES_MAX) messages.shift();
  return { ...call, messages };
}
