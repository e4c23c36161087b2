import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { agentStateFolder, EVENT_FILES } from '@agent-cpr/config';
import { isMissing, JsonLines } from '@agent-cpr/files';
import { eventSchema, isName, MeshError, messageOf, type MeshEvent } from '@agent-cpr/protocol';

const LIMIT_DEFAULT = 50;
const EVENTS_MAX = 100_000;
const FOLDERS_MAX = 1000;

export interface EventFilter {
  /** Only what happened to this agent. */
  agent?: string;
  /** Only what is at most this old. */
  sinceMs?: number;
  /** The newest this many: 50 by default, and at most 100,000. */
  limit?: number;
}

export interface EventRecord {
  /** Oldest first. */
  events: MeshEvent[];
  /** Older events that match, but are beyond the limit. */
  omitted: number;
  /** Lines that are no events. */
  skipped: number;
  /** Why a file could not be read, for each such file. */
  unreadable: string[];
}

/** This host's record of what happened and who asked. It needs no server. */
export async function readEvents(stateDir: string, filter: EventFilter = {}): Promise<EventRecord> {
  const { agent, sinceMs, limit = LIMIT_DEFAULT } = filter;
  if (!Number.isInteger(limit) || limit < 0 || limit > EVENTS_MAX)
    throw new MeshError('usage', `The limit must be a whole number from 0 to ${EVENTS_MAX}.`);
  const earliestMs = sinceMs === undefined ? -Infinity : Date.now() - sinceMs;
  const record: EventRecord = { events: [], omitted: 0, skipped: 0, unreadable: [] };
  // One file at a time, so that memory follows the limit and not the size of the record.
  for (const file of await eventFiles(stateDir, agent)) {
    try {
      const { values, skipped } = await file.readAll();
      const merged = record.events
        .concat(values.filter((event) => timeOf(event) >= earliestMs))
        .sort((a, b) => timeOf(a) - timeOf(b));
      const excess = Math.max(0, merged.length - limit);
      record.events = merged.slice(excess);
      record.omitted += excess;
      record.skipped += skipped;
    } catch (error) {
      record.unreadable.push(messageOf(error));
    }
  }
  return record;
}

const timeOf = ({ at }: MeshEvent): number => Date.parse(at) || 0;

/** The files of this host's agents, the practice agents of `cpr up` among them. They need not exist yet. */
export async function eventFiles(stateDir: string, agent: string | undefined): Promise<JsonLines<MeshEvent>[]> {
  const practice = join(stateDir, 'up', 'cpr', 'practice');
  const stateDirs = [stateDir, ...(await namesIn(practice)).map((name) => join(practice, name, 'state'))];
  const folders = await Promise.all(
    stateDirs.map(async (dir) => {
      const names = await namesIn(agentStateFolder(dir, ''));
      return names.filter((name) => name === (agent ?? name)).map((name) => agentStateFolder(dir, name));
    }),
  );
  const paths = folders.flat().flatMap((folder) => Object.values(EVENT_FILES).map((name) => join(folder, name)));
  return paths.map((path) => new JsonLines(path, eventSchema));
}

async function namesIn(folder: string): Promise<string[]> {
  try {
    return (await readdir(folder)).filter(isName).sort().slice(0, FOLDERS_MAX);
  } catch (error) {
    if (isMissing(error)) return [];
    throw new MeshError('failed', `Cannot list ${folder}: ${messageOf(error)}.`, {
      nextStep: 'Run as the user whose daemon it is.',
    });
  }
}
