import type { Fleet, FleetAgent } from '@agent-cpr/client';
import { counted } from '@agent-cpr/protocol';
import type { Globals } from '../globals.ts';
import { report } from '../output.ts';
import { roomOn, styleFor } from '../style.ts';
import { localTime } from '../times.ts';
import { noteOf, stateText, summaryOf, tableLines } from './render.ts';

const SCREEN = {
  enter: '\x1b[?1049h',
  leave: '\x1b[?1049l',
  /** To the top, with long lines cut rather than wrapped. */
  beginFrame: '\x1b[H\x1b[?7l',
  clearLine: '\x1b[2K',
  endFrame: '\x1b[J\x1b[?7h',
};

/** Draws each fleet over the one before, and returns the last. */
export async function redraw(fleets: AsyncIterable<Fleet>): Promise<Fleet | undefined> {
  const { stdout } = process;
  const style = styleFor();
  let last: Fleet | undefined;
  try {
    for await (const fleet of fleets) {
      if (!last) stdout.write(SCREEN.enter);
      last = fleet;
      const head = [
        style.dim(`${localTime(fleet.at)}  Ctrl-C ends.`),
        (fleet.ok ? style.green : style.bold)(summaryOf(fleet)),
        '',
      ];
      const table = tableLines(fleet, style, roomOn(stdout));
      const fitting = Math.max((stdout.rows || Infinity) - head.length - 2, 1);
      const rest = table.length > fitting ? [style.dim(`and ${counted(table.length - fitting, 'more line')}`)] : [];
      const lines = [...head, ...table.slice(0, fitting), ...rest].map((line) => `${SCREEN.clearLine}${line}\n`);
      stdout.write(SCREEN.beginFrame + lines.join('') + SCREEN.endFrame);
    }
  } finally {
    if (last) stdout.write(SCREEN.leave);
  }
  return last;
}

/** Prints every agent once, and again whenever it changes. */
export async function printChanges(fleets: AsyncIterable<Fleet>, globals: Globals): Promise<void> {
  const shown = new Map<string, string>();
  let wasConnected = true;
  for await (const { at, connected, agents } of fleets) {
    const time = localTime(at);
    if (connected !== wasConnected)
      report(globals, { type: 'server', at, connected }, () => [
        `${time}  The NATS server ${connected ? 'is back' : 'does not answer'}.`,
      ]);
    wasConnected = connected;
    for (const row of agents) {
      if (shown.get(row.agent) === essenceOf(row)) continue;
      shown.set(row.agent, essenceOf(row));
      report(globals, { type: 'agent', at, ...row }, (style) => {
        const pid = row.gateway?.pid;
        const cells = [time, row.agent, stateText(row, style), pid && `pid ${pid}`, noteOf(row, Date.parse(at))];
        return [cells.filter(Boolean).join('  ')];
      });
    }
  }
}

/** Leaves out what moves by itself, such as the ages in a problem's text. */
function essenceOf({ state, gateway, version, host, problem, held_until, namesakes }: FleetAgent): string {
  const kindOfProblem = problem?.replace(/\d[\d.]*(ms|[smhd])?( \d+[smh])?/g, '');
  return JSON.stringify([state, gateway?.pid, version, host, kindOfProblem, held_until, namesakes.length]);
}
