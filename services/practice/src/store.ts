import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openSqlite, type Sqlite } from '@agent-cpr/hermes';
import { isRecord } from '@agent-cpr/protocol';
import { localTime, newSessionId } from './clock.ts';
import { schemaOf } from './schema.ts';
import type { HermesVersion } from './settings.ts';
import { readJsonObject, replaceJson } from './state-files.ts';

export interface Message {
  role: 'user' | 'assistant' | 'tool';
  content: string;
  tool_calls?: string;
  tool_call_id?: string;
  /** Only what a model said has one. */
  finish_reason?: 'stop' | 'tool_calls';
}

export interface Session {
  id: string;
  source: string;
  title?: string;
  parent?: string;
}

const keyOf = (chatId: string): string => `agent:main:telegram:dm:${chatId}`;

/** The sessions of one home: state.db held open, and routing held in memory, as a gateway has them. */
export class Store {
  readonly #folder: string;
  readonly #version: HermesVersion;
  readonly #db: Sqlite | undefined;
  readonly #routes: Record<string, unknown>;

  /** Without a database it still answers chats, as Hermes does. */
  constructor(home: string, version: HermesVersion, db: Sqlite | undefined) {
    this.#folder = join(home, 'sessions');
    this.#version = version;
    this.#db = db;
    mkdirSync(this.#folder, { recursive: true });
    this.#routes = readJsonObject(join(this.#folder, 'sessions.json'));
  }

  has(id: string): boolean {
    return this.#db?.prepare('SELECT 1 FROM sessions WHERE id = ?').get(id) !== undefined;
  }

  /** What /new does. */
  reset(chatId: string): string {
    Reflect.deleteProperty(this.#routes, keyOf(chatId));
    const id = this.route(chatId, newSessionId());
    this.append({ id, source: 'telegram' }, []);
    return id;
  }

  /** The chat's session. The whole file is rewritten from memory, which undoes any edit made meanwhile. */
  route(chatId: string, idIfNew: string): string {
    const key = keyOf(chatId);
    const old = isRecord(this.#routes[key]) ? this.#routes[key] : {};
    const id = typeof old.session_id === 'string' ? old.session_id : idIfNew;
    const now = `${localTime()}000`;
    const origin = { platform: 'telegram', chat_id: chatId, user_id: chatId, thread_id: null };
    const fresh = { platform: 'telegram', chat_type: 'dm', suspended: false, resume_pending: false, origin };
    this.#routes[key] = { session_key: key, created_at: now, ...fresh, ...old, session_id: id, updated_at: now };
    replaceJson(join(this.#folder, 'sessions.json'), this.#routes, 2);
    return id;
  }

  /** Makes the session if it is missing, which is how a deleted one comes back. */
  append({ id, source, title, parent }: Session, messages: Message[], atMs: number = Date.now()): void {
    if (this.#version === '0.11' && source === 'telegram')
      appendFileSync(this.#transcript(id), messages.map((message) => `${JSON.stringify(message)}\n`).join(''));
    const db = this.#db;
    db?.transaction(() => {
      db.prepare(
        'INSERT OR IGNORE INTO sessions (id, source, title, parent_session_id, started_at) VALUES (?, ?, ?, ?, ?)',
      ).run(id, source, title, parent, atMs / 1000);
      const insert = db.prepare(
        'INSERT INTO messages (session_id, role, content, tool_calls, tool_call_id, timestamp, finish_reason) VALUES (?, ?, ?, ?, ?, ?, ?)',
      );
      for (const { role, content, tool_calls, tool_call_id, finish_reason } of messages)
        insert.run(id, role, content, tool_calls, tool_call_id, atMs / 1000, finish_reason);
      db.prepare('UPDATE sessions SET message_count = message_count + ? WHERE id = ?').run(messages.length, id);
    }).immediate();
  }

  close(): void {
    this.#db?.close();
  }

  #transcript(id: string): string {
    return join(this.#folder, `${id}.jsonl`);
  }

  /** How many messages a model would be shown before a new one. */
  historyLength(id: string): number {
    const count = this.#db?.prepare<[string], number>('SELECT count(*) FROM messages WHERE session_id = ?');
    const stored = count?.pluck().get(id) ?? 0;
    if (this.#version !== '0.11' || !existsSync(this.#transcript(id))) return stored;
    // 0.11 believes the transcript when it is longer.
    return Math.max(stored, readFileSync(this.#transcript(id), 'utf8').split('\n').filter(Boolean).length);
  }
}

export async function openDatabase(home: string, version: HermesVersion): Promise<Sqlite> {
  const db = await openSqlite(join(home, 'state.db'));
  db.pragma('journal_mode = WAL');
  if (!db.prepare("SELECT 1 FROM sqlite_master WHERE name = 'sessions'").get())
    db.transaction(() => db.exec(schemaOf(version))).immediate();
  if (!db.prepare("SELECT 1 FROM pragma_table_info('messages') WHERE name = 'finish_reason'").get())
    db.exec('ALTER TABLE messages ADD COLUMN finish_reason TEXT');
  return db;
}
