import type { Fleet, FleetAgent, FleetState } from '@agent-cpr/client';
import { counted } from '@agent-cpr/protocol';
import { columns, labelled, oneLine, type Style } from '../style.ts';
import { formatSeconds, relativeTime } from '../times.ts';

const HEADINGS = ['AGENT', 'STATE', 'UPTIME', 'VERSION', 'HOST', 'LAST SEEN'];
const SKEW_NOTED_FROM_MS = 5000;
const STATE_COLOUR: Record<FleetState, keyof Style> = {
  running: 'green',
  degraded: 'yellow',
  stopped: 'yellow',
  left: 'yellow',
  no_heartbeat: 'yellow',
  unknown: 'dim',
  unresponsive: 'red',
  dead: 'red',
  absent: 'red',
  silent: 'red',
};

const wordsFor = (state: FleetState): string => state.replace('_', ' ');

export function stateText({ state, namesakes }: FleetAgent, style: Style): string {
  return style[namesakes.length > 0 ? 'red' : STATE_COLOUR[state]](wordsFor(state));
}

export function noteOf({ problem, held_until, clock_skew_ms }: FleetAgent, nowMs: number): string {
  const skewMs = clock_skew_ms ?? 0;
  const notes = [
    problem,
    held_until && `On hold, which ends ${relativeTime(held_until, nowMs)}.`,
    Math.abs(skewMs) >= SKEW_NOTED_FROM_MS &&
      `Its clock is ${formatSeconds(Math.round(Math.abs(skewMs) / 1000))} ${skewMs > 0 ? 'ahead' : 'behind'}.`,
  ];
  return oneLine(notes.filter(Boolean).join(' '));
}

/** One row for each agent. A note that does not fit into `room` goes under its row. */
export function tableLines({ agents, at }: Fleet, style: Style, room: number): string[] {
  if (agents.length === 0) return [];
  const nowMs = Date.parse(at);
  const rows = agents.map((row) => [
    style.bold(row.agent),
    stateText(row, style),
    typeof row.gateway?.uptime_s === 'number' ? formatSeconds(row.gateway.uptime_s) : '-',
    oneLine(row.version ?? '-'),
    oneLine(row.host ?? '-'),
    row.last_seen ? relativeTime(row.last_seen, nowMs) : 'never',
  ]);
  const notes = agents.map((row) => noteOf(row, nowMs));
  const heading = HEADINGS.map(style.dim);
  // In a pipe, an agent is one line.
  if (room === Infinity) return columns([[...heading, ''], ...rows.map((row, at) => [...row, notes[at] ?? ''])]);
  return columns([heading, ...rows]).flatMap((line, at) => {
    const note = notes[at - 1];
    return note ? [line, ...labelled('  ', note, room)] : [line];
  });
}

export function summaryOf({ agents, ok, connected, skipped, truncated }: Fleet): string {
  if (!connected) return 'The NATS server does not answer. Trying again.';
  const counts = new Map<string, number>();
  for (const row of agents) {
    const words = row.ok ? 'well' : row.state === 'running' ? 'with a shared name' : wordsFor(row.state);
    counts.set(words, (counts.get(words) ?? 0) + 1);
  }
  const well = agents.length > 1 ? 'all well' : 'well';
  const tally = ok ? well : [...counts].map(([words, n]) => `${n} ${words}`).join(', ');
  return [
    agents.length > 0 ? `${counted(agents.length, 'agent')}: ${tally}.` : 'No agent is heard, and none is expected.',
    ...(truncated ? ['There are more, which are left out.'] : []),
    ...(skipped > 0 ? [`Skipped ${counted(skipped, 'unreadable heartbeat')}.`] : []),
  ].join(' ');
}

export function nextStepFor({ agents: [worst], connected }: Fleet): string | undefined {
  if (!worst) return 'Start a daemon with `cpr up` or `cpr install`, or name another server with --nats URL.';
  if (worst.ok || !connected) return undefined;
  if (worst.state === 'silent') return `cpr recover ${worst.agent}`;
  return worst.gateway ? `cpr status ${worst.agent}` : undefined;
}
