import { join } from 'node:path';
import { latestFirst, readRouting, routedChatOf } from './routing.ts';

/** Sessions come from these too, but nobody there would read a message. */
const NO_CHATS = ['local', 'cli', 'api_server', 'webhook'];

export interface Chat {
  platform: string;
  chat: string;
  thread?: string;
}

/** The chat in which this Hermes was most recently active, if it has had one. */
export async function latestChat(home: string): Promise<Chat | undefined> {
  return latestFirst(await readRouting(join(home, 'sessions')))
    .map(routedChatOf)
    .find((chat) => chat && !NO_CHATS.includes(chat.platform));
}
