import { connectWith, type Fleet } from '@agent-cpr/client';
import { EXIT } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf, type Globals } from '../globals.ts';
import { nextStepLines, raiseExitStatus, report } from '../output.ts';
import { untilStopped } from '../stopping.ts';
import { roomOn } from '../style.ts';
import { nextStepFor, summaryOf, tableLines } from './render.ts';
import { printChanges, redraw } from './watch.ts';

export async function runFleet(command: Command): Promise<void> {
  const globals = globalsOf(command);
  const { watch = false } = command.opts<{ watch?: boolean }>();
  const client = await connectWith(await configOf(command), { reconnect: watch });
  const timeoutMs = globals.timeout;
  if (!watch) {
    const fleet = await client.fleet({ timeoutMs });
    if (!fleet.ok) raiseExitStatus(EXIT.failed);
    show(fleet, globals);
    return;
  }
  const fleets = client.watchFleet({ timeoutMs, signal: untilStopped() });
  const canRedraw = process.stdout.isTTY && process.env.TERM !== 'dumb' && !globals.json;
  if (!canRedraw) return printChanges(fleets, globals);
  const last = await redraw(fleets);
  if (last) show(last, globals);
}

function show(fleet: Fleet, globals: Globals): void {
  report(globals, fleet, (style) => {
    const room = roomOn(process.stdout);
    const table = tableLines(fleet, style, room);
    const gap = table.length > 0 ? [''] : [];
    return [...table, ...gap, summaryOf(fleet), ...nextStepLines(nextStepFor(fleet), globals, style, room)];
  });
}
