import type { HermesVersion } from './settings.ts';

const SHARED = `
  CREATE TABLE schema_version (version INTEGER NOT NULL);
  CREATE TABLE state_meta (key TEXT PRIMARY KEY, value TEXT);
  CREATE TABLE sessions (
    id TEXT PRIMARY KEY, source TEXT NOT NULL, user_id TEXT, model TEXT, model_config TEXT, system_prompt TEXT,
    parent_session_id TEXT REFERENCES sessions (id), started_at REAL NOT NULL, ended_at REAL, end_reason TEXT,
    message_count INTEGER DEFAULT 0, title TEXT
  );
  CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL REFERENCES sessions (id), role TEXT NOT NULL,
    content TEXT, tool_call_id TEXT, tool_calls TEXT, tool_name TEXT, timestamp REAL NOT NULL, finish_reason TEXT
  );
  CREATE INDEX idx_sessions_parent ON sessions (parent_session_id);
  CREATE INDEX idx_sessions_started ON sessions (started_at DESC);
  CREATE UNIQUE INDEX idx_sessions_title_unique ON sessions (title) WHERE title IS NOT NULL;
  CREATE INDEX idx_messages_session ON messages (session_id, timestamp);`;

function searchTable(name: string, options: string, text: string, forget: string): string {
  const learn = `INSERT INTO ${name} (rowid, content) VALUES (new.id, ${text});`;
  return `
    CREATE VIRTUAL TABLE ${name} USING fts5 (content${options});
    CREATE TRIGGER ${name}_insert AFTER INSERT ON messages BEGIN ${learn} END;
    CREATE TRIGGER ${name}_delete AFTER DELETE ON messages BEGIN ${forget} END;
    CREATE TRIGGER ${name}_update AFTER UPDATE ON messages BEGIN ${forget} ${learn} END;`;
}

function selfContainedSearchTable(name: string, options: string): string {
  const text = "printf('%s %s %s', new.content, new.tool_name, new.tool_calls)";
  return searchTable(name, options, text, `DELETE FROM ${name} WHERE rowid = old.id;`);
}

/** The keys, indexes and search triggers of Hermes' state.db, with only the columns that agent-cpr reads. */
export function schemaOf(version: HermesVersion): string {
  if (version === '0.11') {
    const forget = "INSERT INTO messages_fts (messages_fts, rowid, content) VALUES ('delete', old.id, old.content);";
    return `${SHARED}
      INSERT INTO schema_version VALUES (8);
      ${searchTable('messages_fts', ', content=messages, content_rowid=id', 'new.content', forget)}`;
  }
  return `${SHARED}
    INSERT INTO schema_version VALUES (16);
    ALTER TABLE messages ADD COLUMN active INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE messages ADD COLUMN compacted INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX idx_messages_session_active ON messages (session_id, active, timestamp);
    CREATE TABLE compression_locks (
      session_id TEXT PRIMARY KEY, holder TEXT NOT NULL, acquired_at REAL NOT NULL, expires_at REAL NOT NULL
    );
    ${selfContainedSearchTable('messages_fts', '')}
    ${selfContainedSearchTable('messages_fts_trigram', ", tokenize='trigram'")}`;
}
