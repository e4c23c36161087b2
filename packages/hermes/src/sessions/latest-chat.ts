import { join } from 'node:path';
import { isRecord } from '@agent-cpr/protocol';
import { readRouting } from './routing.ts';

/** Sessions come from these too, but nobody there would read a message. */
const NO_CHATS = ['local', 'cli', 'api_server', 'webhook'];

export interface Chat {
  platform: string;
  chat: string;
  thread?: string;
}

/** The chat in which this Hermes was most recently active, if it has had one. */
export async function latestChat(home: string): Promise<Chat | undefined> {
  const chats = Object.values(await readRouting(join(home, 'sessions'))).flatMap((entry) => {
    if (!isRecord(entry) || !isRecord(entry.origin)) return [];
    const [platform, chat, thread] = [entry.origin.platform, entry.origin.chat_id, entry.origin.thread_id].map(textOf);
    if (!platform || !chat || NO_CHATS.includes(platform)) return [];
    return { at: textOf(entry.updated_at), chat: { platform, chat, ...(thread && { thread }) } };
  });
  return chats.sort((a, b) => (a.at < b.at ? 1 : -1))[0]?.chat;
}

function textOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}
