import { setTimeout as sleep } from 'node:timers/promises';
import { stayConnected, type LinkEvents } from '@agent-cpr/bus';
import { callerSettings, type Config } from '@agent-cpr/config';
import type { JsonLines, LineCursor } from '@agent-cpr/files';
import { eventSchema, isName, readAnnouncement, type MeshEvent } from '@agent-cpr/protocol';
import { eventFiles, readEvents, type EventFilter, type EventRecord } from './events.ts';
import { overhear, serverAnswers, type Listener } from './mesh.ts';

const LOOK_EVERY_MS = 250;
const REMEMBERED_MAX = 20_000;
const FILE_START: LineCursor = { inode: 0, offset: 0 };

export interface Follower {
  /** Called first, with what this host had recorded. */
  record(record: EventRecord): void;
  event(event: MeshEvent): void;
  /** Lines or messages that were no events. */
  skipped(count: number): void;
  /** The mesh is heard from now on, or is not, for that reason. Called only when it changes. */
  link(isUp: boolean, reason?: string): void;
}

/** This host's record, and then each new event, from here or from the mesh, until `signal` aborts. */
export async function followEvents(
  config: Pick<Config, 'name' | 'nats' | 'operator' | 'paths'>,
  filter: EventFilter,
  follower: Follower,
  signal: AbortSignal,
): Promise<void> {
  const { stateDir } = config.paths;
  // Marked before the reading, so that a line written meanwhile comes twice rather than never.
  const cursors = new Map<string, LineCursor>();
  for (const file of await eventFiles(stateDir, filter.agent)) cursors.set(file.path, await file.end());
  const record = await readEvents(stateDir, filter);
  const isNew = firstSights();
  record.events.forEach(isNew);
  follower.record(record);

  const tell = (event: MeshEvent): void => {
    if (isNew(event)) follower.event(event);
  };
  let skipped = 0;
  let listener: Listener | undefined;
  const ended = new AbortController();
  const links = linkEvents(follower, (connection) => {
    const topic = { subject: `mesh.event.${filter.agent ? `${filter.agent}.` : ''}>`, what: 'events' };
    listener = overhear({ connection, config }, topic, (subject, data) => {
      const event = eventFrom(subject, data);
      if (event) tell(event);
      else skipped++;
    });
  });
  void stayConnected(callerSettings(config), `cpr events ${config.name}`, links, ended.signal);
  try {
    while (!signal.aborted) {
      await sleep(LOOK_EVERY_MS, undefined, { signal }).catch(() => undefined);
      listener?.check();
      for (const file of await eventFiles(stateDir, filter.agent)) {
        const lines = await newLines(file, cursors);
        lines.values.forEach(tell);
        skipped += lines.skipped;
      }
      if (skipped > 0) follower.skipped(skipped);
      skipped = 0;
    }
  } finally {
    ended.abort();
  }
}

function eventFrom(subject: string, data: Uint8Array): MeshEvent | undefined {
  // Only the subject proves where it happened.
  const source = subject.split('.')[2] ?? '';
  const event = isName(source) ? readAnnouncement(eventSchema, data) : undefined;
  return event && { ...event, source };
}

/** An event of this host arrives twice: from its file, and from the mesh. */
function firstSights(): (event: MeshEvent) => boolean {
  let [older, newer] = [new Set<string>(), new Set<string>()];
  return ({ source, id }) => {
    const key = `${source} ${id}`;
    if (older.has(key) || newer.has(key)) return false;
    if (newer.size >= REMEMBERED_MAX) [older, newer] = [newer, new Set()];
    newer.add(key);
    return true;
  };
}

async function newLines(
  file: JsonLines<MeshEvent>,
  cursors: Map<string, LineCursor>,
): Promise<{ values: MeshEvent[]; skipped: number }> {
  // A file that cannot be read was reported with the record, and is tried again at each look.
  const lines = await file.readFrom(cursors.get(file.path) ?? FILE_START).catch(() => undefined);
  if (lines) cursors.set(file.path, lines.cursor);
  return lines ?? { values: [], skipped: 0 };
}

function linkEvents(follower: Follower, subscribe: LinkEvents['opened']): LinkEvents {
  let current: Parameters<LinkEvents['opened']>[0] | undefined;
  let wasUp: boolean | undefined;
  const change = (isUp: boolean, reason?: string): void => {
    if (isUp !== wasUp) follower.link((wasUp = isUp), reason);
  };
  return {
    opened: (connection) => subscribe((current = connection)),
    // Only once it answers has the server taken the subscription.
    up: () => void (current && serverAnswers(current, 30_000).then((answers) => answers && change(true))),
    down: (reason) => change(false, reason),
    refused: () => undefined,
  };
}
