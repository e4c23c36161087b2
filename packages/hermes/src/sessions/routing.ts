import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText, writeAtomically } from '@agent-cpr/files';
import { isDeeperThan, isRecord, MeshError, parseJson } from '@agent-cpr/protocol';
import { mappingAt, textOf } from '../config/tree.ts';
import type { Chat } from './latest-chat.ts';
import { giveToOwnerOfFolder } from './session-files.ts';
import { columnsOf, valuesOf, type Sqlite } from './sqlite.ts';

const ROUTING_BYTES_MAX = 32 * 1024 * 1024;
const ROUTING_DEPTH_MAX = 64;

/** sessions.json: an entry for each chat, with every field kept as it was read. */
export type Routing = Record<string, unknown>;

/** In newer schemas, the session that a row of gateway_routing points at. */
export const ROUTED_ID_SQL = "CASE WHEN json_valid(entry_json) THEN json_extract(entry_json, '$.session_id') END";

export async function readRouting(folder: string): Promise<Routing> {
  const file = join(folder, 'sessions.json');
  const text = (await readText(file, ROUTING_BYTES_MAX))?.text.trim() ?? '';
  const routing = text === '' ? {} : parseJson(text);
  if (isRecord(routing) && !isDeeperThan(routing, ROUTING_DEPTH_MAX)) return routing;
  const fault = isRecord(routing) ? `is nested over ${ROUTING_DEPTH_MAX} levels deep` : 'is not a JSON object';
  throw new MeshError('failed', `${file} is corrupt: it ${fault}.`, {
    nextStep: 'Stop the gateway, then repair the file or move it away. Without it, every chat starts a new session.',
  });
}

export async function writeRouting(folder: string, routing: Routing): Promise<void> {
  const file = join(folder, 'sessions.json');
  const isNew = !existsSync(file);
  await writeAtomically(file, JSON.stringify(routing, null, 2));
  if (isNew) giveToOwnerOfFolder(file);
}

export function routedIdOf(entry: unknown): string | undefined {
  return isRecord(entry) && typeof entry.session_id === 'string' ? entry.session_id : undefined;
}

/** The chat that an entry routes, if it names one. */
export function routedChatOf(entry: unknown): Chat | undefined {
  const origin = mappingAt(entry, 'origin');
  const [platform, chat, thread] = [origin.platform, origin.chat_id, origin.thread_id].map(textOf);
  return platform && chat ? { platform, chat, ...(thread && { thread }) } : undefined;
}

/** As text that sorts by time. Empty when the entry does not say. */
export function updatedAtOf(entry: unknown): string {
  return textOf(mappingAt(entry).updated_at);
}

export function latestFirst(routing: Routing): unknown[] {
  return Object.values(routing).sort((a, b) => (updatedAtOf(a) < updatedAtOf(b) ? 1 : -1));
}

/** The sessions that chats point at, the most recently used first. */
export function routedIds(routing: Routing): string[] {
  return latestFirst(routing).flatMap((entry) => routedIdOf(entry) ?? []);
}

export function hasRoutingTable(db: Sqlite, schema: string = 'main'): boolean {
  return columnsOf(db, 'gateway_routing', schema).includes('entry_json');
}

export function keysInRoutingTable(db: Sqlite, id: string, schema: string = 'main'): string[] {
  if (!hasRoutingTable(db, schema)) return [];
  return valuesOf(db, `SELECT session_key FROM ${schema}.gateway_routing WHERE ${ROUTED_ID_SQL} = ?`, id);
}
