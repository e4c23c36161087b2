import type { FleetState } from '@agent-cpr/client';
import type { MeshEvent } from '@agent-cpr/protocol';
import type { Strip } from '../api.ts';
import { DAY_MS } from './event-log.ts';

type Shade = Strip[number]['state'];
const MINUTE_MS = 60_000;
const CHANGES_MAX = 200;
const SHADES = new Map<string | undefined, Shade>([
  ['running', 'up'],
  ['degraded', 'degraded'],
  ['unresponsive', 'down'],
  ['dead', 'down'],
  ['silent', 'down'],
  ['stopped', 'stopped'],
  ['left', 'stopped'],
]);
const shadeOf = (state: string | undefined): Shade => SHADES.get(state) ?? 'unknown';

/**
 * From an agent's events, the oldest first, and its state now, which is known to hold from `sinceMs`.
 * It ends at the next whole minute, so that it does not differ from one moment to the next.
 */
export function stripOf(events: MeshEvent[], state: FleetState, sinceMs: number, nowMs: number): Strip {
  const endMs = (Math.floor(nowMs / MINUTE_MS) + 1) * MINUTE_MS;
  const changes = events
    .filter(({ kind }) => kind === 'state')
    .slice(-CHANGES_MAX)
    .map(({ at, outcome }) => ({ ms: Math.min(Date.parse(at), endMs - 1), shade: shadeOf(outcome) }));
  const roundedMs = Math.floor(Math.min(sinceMs, nowMs) / MINUTE_MS) * MINUTE_MS;
  changes.push({ ms: Math.max(roundedMs, changes.at(-1)?.ms ?? 0), shade: shadeOf(state) });
  const strip: Strip = [];
  let [fromMs, shade]: [number, Shade] = [endMs - DAY_MS, 'unknown'];
  for (const change of [...changes, { ms: endMs, shade }]) {
    if (change.ms > fromMs) {
      const [last, to] = [strip.at(-1), new Date(change.ms).toISOString()];
      if (last?.state === shade) last.to = to;
      else strip.push({ from: new Date(fromMs).toISOString(), to, state: shade });
      fromMs = change.ms;
    }
    shade = change.shade;
  }
  return strip;
}
