import type { Census, Entry, Sighting } from './census.ts';
import type { Fleet, FleetAgent, FleetState, Trace } from './types.ts';

const MISSED_BEATS_MAX = 3;
/** Covers a slow network, and a daemon that is still finding its way back to the server. */
const SLACK_MS = 2000;

/** What the listener knows of its own hearing, by the steady clock. */
export interface Hearing {
  isConnected: boolean;
  /** All that the server had by then has arrived. Silence is judged up to here, and no further. */
  confirmedAtMs: number;
  /** When the server last came back. */
  regainedAtMs: number;
}

const WORST_FIRST: readonly FleetState[] = [
  'dead',
  'unresponsive',
  'silent',
  'absent',
  'degraded',
  'unknown',
  'no_heartbeat',
  'left',
  'stopped',
  'running',
];

export function fleetOf(census: Census, hearing: Hearing, nowMs: number): Fleet {
  const rank = ({ state, ok }: FleetAgent): number => (ok ? WORST_FIRST.length : WORST_FIRST.indexOf(state));
  const agents = [...census.entries]
    .map(([name, entry]) => rowOf(name, entry, hearing))
    .sort((a, b) => rank(a) - rank(b) || (a.agent < b.agent ? -1 : 1));
  return {
    ok: agents.length > 0 && agents.every(({ ok }) => ok) && !census.isTruncated,
    at: new Date(nowMs).toISOString(),
    connected: hearing.isConnected,
    agents,
    skipped: census.skipped,
    truncated: census.isTruncated,
  };
}

/** The daemons of one name that are beating, the longest-running first. */
export function beating({ sightings }: Entry, hearing: Hearing): Sighting[] {
  const fresh = sightings.filter(({ beat, heard }) => {
    const isDue = hearing.confirmedAtMs - heard.steadyMs > MISSED_BEATS_MAX * beat.every_s * 1000 + SLACK_MS;
    return hearing.isConnected && !beat.leaving && !isDue && heard.steadyMs >= hearing.regainedAtMs;
  });
  // One that was not heard after another had started was replaced by it.
  const youngestMs = Math.max(...sightings.map(({ aliveSinceMs }) => aliveSinceMs));
  const isReplaced = (sighting: Sighting): boolean => sighting.heard.steadyMs < youngestMs;
  return fresh.filter((sighting) => !isReplaced(sighting)).sort((a, b) => a.aliveSinceMs - b.aliveSinceMs);
}

export function traceOf({ sightings, trace }: Entry): Trace {
  const last = sightings.at(-1);
  if (!last) return trace;
  const { version, host, leaving } = last.beat;
  return { seenAtMs: Math.max(last.heard.wallMs, trace.seenAtMs ?? 0), version, host, left: leaving };
}

function rowOf(agent: string, entry: Entry, hearing: Hearing): FleetAgent {
  const [first, ...others] = beating(entry, hearing);
  if (!first) return unheardRow(agent, entry, hearing);
  const { gateway, uptime_s, version, host, heals, held_until } = first.beat;
  const namesakes = others.map(({ beat }) => ({ host: beat.host, pid: beat.pid }));
  const places = [first, ...others].map(({ beat }) => `process ${beat.pid} on ${beat.host}`);
  const problems = [
    others.length > 0 && `${places.length} daemons have this name: ${places.join(', ')}.`,
    gateway ? gateway.problem : 'Its daemon has not checked the gateway yet.',
  ];
  return {
    agent,
    state: gateway?.state ?? 'unknown',
    ok: gateway?.state === 'running' && others.length === 0,
    gateway: gateway && { state: gateway.state, pid: gateway.pid, uptime_s: gateway.uptime_s },
    uptime_s,
    version,
    host,
    last_seen: new Date(first.heard.wallMs).toISOString(),
    problem: problems.filter(Boolean).join(' ') || null,
    heals,
    held_until,
    ...(first.beat.expects_leader && { expects_leader: true }),
    left: null,
    namesakes,
    clock_skew_ms: first.skewMs,
  };
}

function unheardRow(agent: string, entry: Entry, hearing: Hearing): FleetAgent {
  const trace = traceOf(entry);
  const [state, problem] = explainSilence(entry, trace, hearing);
  return {
    agent,
    state,
    ok: false,
    gateway: null,
    uptime_s: null,
    version: trace.version ?? null,
    host: trace.host ?? null,
    last_seen: trace.seenAtMs === undefined ? null : new Date(trace.seenAtMs).toISOString(),
    problem,
    heals: null,
    held_until: null,
    left: state === 'left' ? (trace.left ?? null) : null,
    namesakes: [],
    clock_skew_ms: null,
  };
}

function explainSilence({ pong, sightings }: Entry, { left }: Trace, hearing: Hearing): [FleetState, string | null] {
  if (!hearing.isConnected) return ['unknown', null];
  if (pong === 'older') return ['no_heartbeat', 'An older daemon: it answers a ping, but sends no heartbeats.'];
  if (pong === 'current') return ['no_heartbeat', 'It answers a ping, but its heartbeats do not arrive.'];
  if (left) return ['left', left === 'shutdown' ? 'Its host was shut down.' : 'Its daemon was stopped on purpose.'];
  const periodMs = (sightings.at(-1)?.beat.every_s ?? 0) * 1000;
  if (hearing.confirmedAtMs - hearing.regainedAtMs < MISSED_BEATS_MAX * periodMs + SLACK_MS) return ['unknown', null];
  return ['silent', pong === 'gone' ? 'Its daemon is not connected.' : 'Its daemon sends no heartbeats.'];
}
