import { followEvents, readEvents, type EventRecord } from '@agent-cpr/client';
import { EXIT, type MeshEvent } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf } from '../globals.ts';
import { print, raiseExitStatus, report } from '../output.ts';
import { counted } from '../recovery/view.ts';
import { styleFor, type Style } from '../style.ts';
import { localTime, oneLine, untilStopped } from './following.ts';

const GOOD_OUTCOMES = ['ok', 'running', 'cleared', 'delivered'];

interface Options {
  follow?: boolean;
  limit?: number;
  agent?: string;
  since?: number;
}

export async function runEvents(command: Command): Promise<void> {
  const globals = globalsOf(command);
  const { follow, limit, agent, since } = command.opts<Options>();
  const config = await configOf(command);
  const filter = { agent, limit, sinceMs: since };
  if (!follow) {
    const record = await readEvents(config.paths.stateDir, filter);
    const ok = record.unreadable.length === 0;
    if (!ok) raiseExitStatus(EXIT.failed);
    report(globals, { ok, ...record }, (style) => record.events.map((event) => eventLine(event, style)));
    if (globals.json) return;
    if (ok && record.events.length + record.omitted === 0)
      remark(
        `No ${(agent ?? since) ? 'such ' : ''}events are recorded on this host. --follow also shows those of the mesh.`,
      );
    if (record.omitted > 0) remark(`${counted(record.omitted, 'older event')} not shown; raise --limit.`);
    remarkOnFaults(record);
    return;
  }
  const event = (one: MeshEvent): void => report(globals, one, (style) => [eventLine(one, style)]);
  const follower = {
    event,
    record(record: EventRecord) {
      record.events.forEach(event);
      remarkOnFaults(record);
    },
    skipped: (skipped: number) => remarkOnFaults({ skipped, unreadable: [] }),
    link: (isUp: boolean, reason = '') =>
      remark(isUp ? 'Following the mesh.' : `${reason} Following only this host until that changes.`),
  };
  await followEvents(config, filter, follower, untilStopped());
}

function remark(text: string): void {
  print([styleFor(process.stderr).dim(oneLine(text))], process.stderr);
}

function remarkOnFaults({ skipped, unreadable }: Pick<EventRecord, 'skipped' | 'unreadable'>): void {
  if (skipped > 0) remark(`Skipped ${counted(skipped, 'unreadable line')}.`);
  unreadable.forEach(remark);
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
