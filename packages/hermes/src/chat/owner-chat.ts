import type { Environment } from '@agent-cpr/proc';
import { MeshError, parseJson } from '@agent-cpr/protocol';
import { expandReferences, gatewayVariables } from '../config/dotenv.ts';
import { platformsOf } from '../config/platforms.ts';
import { mappingAt, textOf, type HermesConfig } from '../config/tree.ts';
import type { Chat } from '../sessions/latest-chat.ts';
import {
  hasRoutingTable,
  readRouting,
  routedChatOf,
  routedIdOf,
  updatedAtOf,
  type Routing,
} from '../sessions/routing.ts';
import type { Sqlite } from '../sessions/sqlite.ts';
import { hasSession, withStore } from '../sessions/store.ts';
import { latestContinuation } from './transcript.ts';

const HOME_VARIABLES: Record<string, string> = { matrix: 'MATRIX_HOME_ROOM', email: 'EMAIL_HOME_ADDRESS' };
const NAME_IT = 'set bridge.hermes.chat to PLATFORM:CHAT_ID';

export interface OwnerChat extends Chat {
  sessionId: string;
}

/** As `hermes send` names a chat. Ids may hold colons, so such names are compared and never split. */
export function chatName({ platform, chat, thread }: Chat): string {
  return [platform, chat, thread].filter(Boolean).join(':');
}

export function homeChannels(config: HermesConfig, env: Environment): Chat[] {
  const variables = gatewayVariables(config, env);
  // Hermes also takes variables from the top of config.yaml.
  const variable = (name: string): string => (variables[name] || textOf(config.tree[name])).trim();
  return platformsOf(config, variables).flatMap(({ name, enabled, settings }) => {
    const key = (Object.hasOwn(HOME_VARIABLES, name) && HOME_VARIABLES[name]) || `${name.toUpperCase()}_HOME_CHANNEL`;
    const written = (field: string): string =>
      expandReferences(textOf(mappingAt(settings, 'home_channel')[field]), variables);
    const [chat, thread] = variable(key)
      ? [variable(key), variable(`${key}_THREAD_ID`)]
      : [written('chat_id'), written('thread_id')];
    return enabled && chat ? [{ platform: name, chat, ...(thread && { thread }) }] : [];
  });
}

/** `named` is a chat's name or its session key. A group is chosen only when it is named. */
export function chooseChat(routing: Routing, homes: Chat[], named: string | undefined): OwnerChat {
  const wanted = named === undefined ? homes.map(chatName) : [named];
  if (wanted.length === 0)
    throw new MeshError('config', "Hermes has no home channel, so the owner's chat is not known.", {
      nextStep: `Send /sethome in your private chat with the agent, or ${NAME_IT}.`,
    });
  const found = routedChats(routing).filter(({ key, chat }) => key === named || wanted.includes(chatName(chat)));
  const allowed = found.filter(({ isPrivate }) => isPrivate || named !== undefined);
  if (allowed.length === 0 && found[0])
    throw new MeshError('config', `The home channel ${chatName(found[0].chat)} is not a private chat.`, {
      nextStep: `Send /sethome in your private chat with the agent, or ${NAME_IT}, which may be a group.`,
    });
  if (named !== undefined && allowed.length > 1)
    throw new MeshError('config', `${named} has a session for each of ${allowed.length} people.`, {
      nextStep: "Set bridge.hermes.chat to the key of yours in Hermes' sessions/sessions.json.",
    });
  const [latest] = allowed.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  if (!latest || latest.isSuspended) throw noSession(latest ? chatName(latest.chat) : wanted.join(' or '));
  return latest.chat;
}

interface RoutedChat {
  key: string;
  chat: OwnerChat;
  isPrivate: boolean;
  /** Hermes will drop this session at the chat's next message. */
  isSuspended: boolean;
  updatedAt: string;
}

function routedChats(routing: Routing): RoutedChat[] {
  return Object.keys(routing).flatMap((key) => {
    const entry = mappingAt(routing, key);
    const origin = mappingAt(entry, 'origin');
    const chat = routedChatOf(entry);
    const sessionId = routedIdOf(entry);
    // Keys with another prefix belong to other profiles that this gateway serves.
    if (!chat || !sessionId || !key.startsWith('agent:main:')) return [];
    return {
      key,
      chat: { ...chat, sessionId },
      isPrivate: (entry.chat_type ?? origin.chat_type) === 'dm',
      isSuspended: entry.suspended === true,
      updatedAt: updatedAtOf(entry),
    };
  });
}

/** The session that the owner's chat has now. It exists, so the API server will not make one up. */
export function findOwnerChat(home: string, homes: Chat[], named: string | undefined): Promise<OwnerChat> {
  return withStore(home, 'read', async ({ db, folder }) => {
    const chat = chooseChat({ ...(await readRouting(folder)), ...routingInDatabase(db) }, homes, named);
    if (!hasSession(db, chat.sessionId)) throw noSession(chatName(chat));
    return { ...chat, sessionId: latestContinuation(db, chat.sessionId) };
  });
}

function routingInDatabase(db: Sqlite): Routing {
  if (!hasRoutingTable(db)) return {};
  const rows = db.prepare<[], [string, string]>('SELECT session_key, entry_json FROM gateway_routing').raw().all();
  return Object.fromEntries(rows.map(([key, json]) => [key, parseJson(json)]));
}

function noSession(name: string): MeshError {
  return new MeshError('not_found', `The owner's chat (${name}) has no session.`, {
    nextStep: `Send the agent any message in that chat. If it is the wrong chat, ${NAME_IT}.`,
  });
}
