import { isSessionId, MeshError } from '@agent-cpr/protocol';
import { keysInRoutingTable, readRouting, routedIdOf, type Routing } from './routing.ts';
import { belongsTo, fileNamesIn } from './session-files.ts';
import { columnsOf, numberOf, valuesOf, type Sqlite } from './sqlite.ts';
import { hasSession, type Store } from './store.ts';

export interface ForeignKey {
  table: string;
  column: string;
  parent: string;
  parentColumn: string;
}

/** Everything in a home that belongs to one session or points at it. */
export interface Footprint {
  id: string;
  /** The session, and the subagents that Hermes' own delete takes with it. */
  ids: string[];
  hasRow: boolean;
  messages: number;
  children: string[];
  files: string[];
  /** Its entries in sessions.json. */
  routing: Routing;
  /** The keys of those, and of its rows in gateway_routing. */
  routes: string[];
  needsHermesCli: boolean;
}

/** Matches any id in a JSON list that is bound as @ids. */
export const IN_IDS = 'IN (SELECT value FROM json_each(@ids))';

export function checkSessionId(id: string): void {
  if (!isSessionId(id))
    throw new MeshError('bad_request', 'That is not a session id.', {
      nextStep: 'Use an id that the sessions command lists.',
    });
}

export async function findFootprint({ db, folder }: Store, id: string): Promise<Footprint> {
  const hasRow = hasSession(db, id);
  // Given an id that has no row, Hermes would delete another session that starts with it.
  const needsHermesCli = hasRow && isNewerSchema(db);
  const ids = needsHermesCli ? withSubagents(db, id) : [id];
  const entries = Object.entries(await readRouting(folder)).filter(([, entry]) => routedIdOf(entry) === id);
  const childrenSql = `SELECT id FROM sessions WHERE parent_session_id ${IN_IDS} AND id NOT ${IN_IDS} ORDER BY id`;
  return {
    id,
    ids,
    hasRow,
    // Counting a column that no index holds reads the rows, so damage shows before the gateway is stopped.
    messages: numberOf(db, 'SELECT count(role) FROM messages WHERE session_id = ?', id),
    children: valuesOf(db, childrenSql, { ids: JSON.stringify(ids) }),
    files: fileNamesIn(folder)
      .filter((name) => ids.some((owner) => belongsTo(name, owner, (other) => hasSession(db, other))))
      .sort(),
    routing: Object.fromEntries(entries),
    routes: [...new Set([...entries.map(([key]) => key), ...keysInRoutingTable(db, id)])].sort(),
    needsHermesCli,
  };
}

export function isEmpty({ hasRow, messages, children, files, routes }: Footprint): boolean {
  return !hasRow && messages + children.length + files.length + routes.length === 0;
}

export function tablesOf(db: Sqlite, schema: string = 'main'): string[] {
  return valuesOf(
    db,
    `SELECT name FROM ${schema}.sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'`,
  );
}

export function foreignKeysOf(db: Sqlite): ForeignKey[] {
  const keys = db.prepare<{ table: string }, ForeignKey>(`
    SELECT @table AS "table", "from" AS "column", lower("table") AS parent,
      coalesce("to", (SELECT name FROM pragma_table_info(k."table", 'main') WHERE pk = k.seq + 1), 'rowid') AS parentColumn
    FROM pragma_foreign_key_list(@table, 'main') AS k`);
  return tablesOf(db).flatMap((table) => keys.all({ table }));
}

export const isCoreTable = (table: string): boolean => table === 'sessions' || table === 'messages';

/** Whether tables that only Hermes understands depend on a session. */
function isNewerSchema(db: Sqlite): boolean {
  return (
    tablesOf(db).some((table) => table === 'session_admissions' || table === 'gateway_routing') ||
    foreignKeysOf(db).some(({ table, parent }) => isCoreTable(parent) && !isCoreTable(table))
  );
}

/** The marker has no index, so this reads every session row, as Hermes' delete does. */
function withSubagents(db: Sqlite, id: string): string[] {
  if (!columnsOf(db, 'sessions').includes('model_config')) return [id];
  return valuesOf(
    db,
    `WITH RECURSIVE
       marked AS MATERIALIZED (
         SELECT id, parent_session_id, json_extract(model_config, '$._delegate_from') AS origin
         FROM sessions WHERE json_valid(model_config)
       ),
       family (id) AS (
         SELECT ? UNION
         SELECT marked.id FROM marked, family WHERE origin IS NOT NULL AND family.id IN (origin, parent_session_id)
       )
     SELECT id FROM family`,
    id,
  );
}
