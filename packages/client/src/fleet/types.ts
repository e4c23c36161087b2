import type { GatewayState } from '@agent-cpr/protocol';

/**
 * The gateway's state while its daemon is heard. Otherwise `silent` (no sign of the daemon), `left` (it was stopped
 * on purpose), `no_heartbeat` (it answers a ping only) or `unknown` (the server is away, or nothing was checked yet).
 */
export type FleetState = GatewayState | 'silent' | 'left' | 'no_heartbeat' | 'unknown';

export interface FleetAgent {
  agent: string;
  state: FleetState;
  /** Its gateway was seen running, and only one daemon has its name. */
  ok: boolean;
  /** Null unless the daemon is heard and has checked its gateway. */
  gateway: { state: GatewayState; pid: number | null; uptime_s: number | null } | null;
  /** The daemon's own. */
  uptime_s: number | null;
  version: string | null;
  host: string | null;
  /** By this host's clock. */
  last_seen: string | null;
  problem: string | null;
  heals: boolean | null;
  held_until: string | null;
  /** Present when its daemon has heard an orchestrator lead that was not then stopped on purpose. */
  expects_leader?: true;
  /** Why its daemon said that no more heartbeats would come. */
  left: 'stopped' | 'shutdown' | null;
  /** Other daemons that use this name. */
  namesakes: { host: string; pid: number }[];
  /** How far its clock is ahead of this host's, less the time that the heartbeat took. */
  clock_skew_ms: number | null;
}

export interface Fleet {
  /** There is an agent, and every one is well. */
  ok: boolean;
  at: string;
  /** False only in `watchFleet`, while the server is away. */
  connected: boolean;
  /** Trouble first, then by name. */
  agents: FleetAgent[];
  /** Messages that were no heartbeats. */
  skipped: number;
  /** There were more agents than are kept. */
  truncated: boolean;
}

export interface FleetOptions {
  /** The longest wait for an expected agent. 2 seconds by default. */
  timeoutMs?: number;
  /** Agents to expect besides those that the config and the heartbeats name. */
  expect?: readonly string[];
}

export interface WatchFleetOptions extends FleetOptions {
  signal?: AbortSignal;
}

/** What is known of an agent that is not heard. */
export interface Trace {
  seenAtMs?: number;
  left?: 'stopped' | 'shutdown';
  version?: string;
  host?: string;
}
