import type { Target } from '@agent-cpr/config';
import { isRecord } from '@agent-cpr/protocol';
import { httpPart, JSON_TYPE, type Answer, type Reading } from '../http.ts';
import type { Notice } from '../notice.ts';
import type { Plan } from '../sender.ts';
import { chatMessages } from '../split.ts';

const MESSAGE_CHARS_MAX = 4096;
const ENTITIES_MAX = 100;

export function telegram({ apiUrl, token, chat, thread }: Target & { kind: 'telegram' }, notice: Notice): Plan {
  const url = `${apiUrl}/bot${token}/sendMessage`;
  const parts = chatMessages(notice, MESSAGE_CHARS_MAX, (some) => some.length).map((text) => {
    // With no parse_mode, nothing in the text is markup.
    const body = JSON.stringify({
      chat_id: /^-?\d{1,15}$/.test(chat) ? Number(chat) : chat,
      message_thread_id: thread,
      text,
      entities: mentionsAsCode(text),
      link_preview_options: { is_disabled: true },
    });
    return httpPart({ url, headers: JSON_TYPE, body }, read);
  });
  // A message a second to a person, and twenty a minute to a group or a channel.
  return { parts, gapMs: /^\d/.test(chat) ? 1000 : 3000 };
}

/** Telegram finds an @name even in plain text, and notifies that person, unless it is marked as code. */
function mentionsAsCode(text: string): { type: string; offset: number; length: number }[] | undefined {
  const mentions = [...text.matchAll(/(?<!\w)@\w+/g)];
  if (mentions.length > ENTITIES_MAX) return [{ type: 'pre', offset: 0, length: text.length }];
  if (mentions.length === 0) return undefined;
  return mentions.map(({ 0: name, index }) => ({ type: 'code', offset: index, length: name.length }));
}

function read({ json }: Answer): Reading {
  const { retry_after, migrate_to_chat_id } = isRecord(json.parameters) ? json.parameters : {};
  return {
    isReceipt: json.ok === true,
    detail:
      typeof migrate_to_chat_id === 'number'
        ? `the group has a new id. Set chat to ${migrate_to_chat_id}`
        : json.description,
    retryAfterSeconds: retry_after,
  };
}
