import { connectWith, followEvents, readEvents, type EventFilter, type EventRecord } from '@agent-cpr/client';
import type { Config } from '@agent-cpr/config';
import { counted, EXIT, type MeshEvent } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf, type Globals } from '../globals.ts';
import { print, raiseExitStatus, report } from '../output.ts';
import { untilStopped } from '../stopping.ts';
import { oneLine, styleFor, type Style } from '../style.ts';
import { localTime } from '../times.ts';

const GOOD_OUTCOMES = ['ok', 'running', 'cleared', 'delivered'];
/** The most that the orchestrator gives. */
const STORED_EVENTS_MAX = 300;

interface Options {
  follow?: boolean;
  mesh?: boolean;
  limit?: number;
  agent?: string;
  since?: number;
}

export async function runEvents(command: Command): Promise<void> {
  const globals = globalsOf(command);
  const { follow, mesh, limit, agent, since } = command.opts<Options>();
  const config = await configOf(command);
  const filter = { agent, limit, sinceMs: since };
  if (mesh) return showStored(config, filter, globals);
  if (!follow) {
    const record = await readEvents(config.paths.stateDir, filter);
    const ok = record.unreadable.length === 0;
    if (!ok) raiseExitStatus(EXIT.failed);
    report(globals, { ok, ...record }, (style) => record.events.map((event) => eventLine(event, style)));
    if (globals.json) return;
    if (ok && record.events.length + record.omitted === 0)
      aside(
        `No ${(agent ?? since) ? 'such ' : ''}events are recorded on this host. --follow also shows those of the mesh.`,
      );
    if (record.omitted > 0) aside(`${counted(record.omitted, 'older event')} not shown; raise --limit.`);
    noteFaults(record);
    return;
  }
  const event = (one: MeshEvent): void => report(globals, one, (style) => [eventLine(one, style)]);
  const follower = {
    event,
    record(record: EventRecord) {
      record.events.forEach(event);
      noteFaults(record);
    },
    skipped: (skipped: number) => noteFaults({ skipped, unreadable: [] }),
    link: (isUp: boolean, reason = '') =>
      aside(isUp ? 'Following the mesh.' : `${reason} Following only this host until that changes.`),
  };
  await followEvents(config, filter, follower, untilStopped());
}

async function showStored(config: Config, filter: EventFilter, globals: Globals): Promise<void> {
  const { agent, sinceMs = Infinity, limit = 50 } = filter;
  const { cron } = await connectWith(config, { reconnect: false });
  const stored = await cron.events({ limit: STORED_EVENTS_MAX, timeoutMs: globals.timeout });
  const matching = stored.filter(
    ({ source, at }) => source === (agent ?? source) && !(Date.now() - Date.parse(at) > sinceMs),
  );
  const omitted = Math.max(0, matching.length - limit);
  const events = matching.slice(omitted);
  report(globals, { ok: true, events, omitted }, (style) => events.map((event) => eventLine(event, style)));
  if (globals.json) return;
  if (matching.length === 0) aside('No such events are stored.');
  if (omitted > 0) aside(`${counted(omitted, 'older event')} not shown; raise --limit.`);
  else if (stored.length === STORED_EVENTS_MAX) aside(`Only the newest ${STORED_EVENTS_MAX} events were read.`);
}

/** On stderr, and with --json too: a follower has no value in which to say it. */
function aside(text: string): void {
  print([styleFor(process.stderr).dim(oneLine(text))], process.stderr);
}

function noteFaults({ skipped, unreadable }: Pick<EventRecord, 'skipped' | 'unreadable'>): void {
  if (skipped > 0) aside(`Skipped ${counted(skipped, 'unreadable line')}.`);
  unreadable.forEach(aside);
}

function eventLine(
  { at, source, kind, command, outcome = '', sender, label, message }: MeshEvent,
  style: Style,
): string {
  const paint = GOOD_OUTCOMES.includes(outcome) ? style.green : style.yellow;
  const claim = label && label !== sender ? ` (says ${label})` : '';
  return [
    style.dim(localTime(at)),
    style.bold(oneLine(source)),
    `${oneLine(command ?? kind)} ${paint(oneLine(outcome))}`.trim(),
    sender && oneLine(`by ${sender}${claim}`),
    oneLine(message),
  ]
    .filter(Boolean)
    .join('  ');
}
