import type { Target } from '@agent-cpr/config';
import { isRecord } from '@agent-cpr/protocol';
import { httpPart, JSON_TYPE, type Answer, type Reading, type Request } from '../http.ts';
import type { Notice } from '../notice.ts';
import type { Part, Plan } from '../sender.ts';
import { chatMessages } from '../split.ts';

const MESSAGE_CHARS_MAX = 4096;
const ENTITIES_MAX = 100;
/** Links to a forum's General topic show this number, but Telegram refuses it. */
const GENERAL_TOPIC = 1;

export function telegram({ apiUrl, token, chat, thread }: Target & { kind: 'telegram' }, notice: Notice): Plan {
  const url = `${apiUrl}/bot${token}/sendMessage`;
  const requestTo = (chatId: number | string, text: string): Request => {
    // With no parse_mode, nothing in the text is markup.
    const body = JSON.stringify({
      chat_id: chatId,
      message_thread_id: thread === GENERAL_TOPIC ? undefined : thread,
      text,
      entities: mentionsAsCode(text),
      link_preview_options: { is_disabled: true },
    });
    return { url, headers: JSON_TYPE, body };
  };
  const parts = chatMessages(notice, MESSAGE_CHARS_MAX, (some) => some.length).map((text): Part => async (signal) => {
    // Telegram gives a group a new id when it makes it a supergroup, which a change of its settings is enough for.
    let newId: unknown;
    const failure = await httpPart(requestTo(/^-?\d{1,15}$/.test(chat) ? Number(chat) : chat, text), (answer) => {
      newId = parametersOf(answer).migrate_to_chat_id;
      return read(answer);
    })(signal);
    return failure && typeof newId === 'number' ? httpPart(requestTo(newId, text), read)(signal) : failure;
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

function parametersOf({ json }: Answer): Record<string, unknown> {
  return isRecord(json.parameters) ? json.parameters : {};
}

function read(answer: Answer): Reading {
  const { ok, description } = answer.json;
  return { isReceipt: ok === true, detail: description, retryAfterSeconds: parametersOf(answer).retry_after };
}
