import { opendirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { tailLines } from '@agent-cpr/files';
import { isProviderFault, isProviderOutage, logEntries } from '../gateway/log-entries.ts';
import { sessionOfDump } from './session-files.ts';

const RECENT_MS = 24 * 3_600_000;
const LOG_FILES = ['errors.log', 'gateway.log', 'agent.log'];
const LOG_LINES_MAX = 2000;
/** 0.11 keeps a file for every session, so the folder can be huge. */
const FOLDER_ENTRIES_MAX = 4096;

const WORD = /[\p{L}\p{M}\p{N}_.:@+=-]+/gu;
const LABELLED_WORD = /(?:\[|\bsession(?:[_ ]id)?["']?[ =:]+["']?)([\p{L}\p{M}\p{N}_.@+-]+)/giu;

/** Words that recent errors name and that could be session ids, newest first, each with where it was seen. */
export async function namedInRecentErrors(home: string, nowMs: number): Promise<Map<string, string>> {
  const sinceMs = nowMs - RECENT_MS;
  const named = new Map<string, string>();
  const note = (word: string, evidence: string): unknown => named.has(word) || named.set(word, evidence);
  for (const id of await recentlyDumped(join(home, 'sessions'), sinceMs))
    note(id, 'A model request of this session failed in the last 24 hours.');
  for (const name of LOG_FILES) {
    // A log that cannot be read must not hide the sessions.
    const lines = await tailLines(join(home, 'logs', name), LOG_LINES_MAX).catch(() => undefined);
    for (const { time, text } of errorLines(lines ?? [], sinceMs).reverse())
      for (const word of possibleIds(text)) note(word, `An error in logs/${name} at ${time} names it.`);
  }
  return named;
}

/** The lines of ERROR and CRITICAL entries, tracebacks included. An outage of the provider accuses no session. */
function errorLines(lines: string[], sinceMs: number): { time: string; text: string }[] {
  return logEntries(lines)
    .filter((entry) => entry.isError && entry.atMs >= sinceMs && !isProviderOutage(entry))
    .flatMap(({ time, lines: texts }) =>
      texts.map((text, index) => ({ time, text: index === 0 ? text.replace(/^\S+ \S+/, '') : text })),
    );
}

/** Whole words only. One that could be ordinary prose, such as `test` or `400`, must be labelled as a session. */
export function possibleIds(text: string): string[] {
  const bare = (word: string): string => word.replace(/(\.jsonl?)?[.:]{0,3}$/, '');
  const distinctive = (text.match(WORD) ?? [])
    .flatMap((word) => [word, word.slice(word.indexOf('=') + 1), ...word.split(/[:=]/)])
    .map(bare)
    .filter((word) => word.length >= 6 && /[\d_-]/.test(word));
  return [...distinctive, ...[...text.matchAll(LABELLED_WORD)].map(([, word = '']) => bare(word))];
}

async function recentlyDumped(folder: string, sinceMs: number): Promise<string[]> {
  const isRecent = (path: string): boolean => (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= sinceMs;
  const ids = new Set<string>();
  if (!isRecent(folder)) return [];
  const listing = opendirSync(folder, { bufferSize: 512 });
  try {
    for (let count = 0; count < FOLDER_ENTRIES_MAX; count++) {
      const name = listing.readSync()?.name;
      if (name === undefined) break;
      const id = sessionOfDump(name);
      if (
        id !== undefined &&
        !ids.has(id) &&
        isRecent(join(folder, name)) &&
        !(await isDumpOfOutage(join(folder, name)))
      )
        ids.add(id);
    }
  } finally {
    listing.closeSync();
  }
  return [...ids];
}

/** A dump ends with its error, after the request, which holds the whole conversation. */
async function isDumpOfOutage(path: string): Promise<boolean> {
  const ERROR_LINES_MAX = 60;
  const lines = (await tailLines(path, ERROR_LINES_MAX).catch(() => undefined)) ?? [];
  const start = lines.findLastIndex((line) => line.startsWith('  "error": {'));
  return start >= 0 && isProviderFault(lines.slice(start).join('\n'));
}
