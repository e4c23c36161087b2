import { connectWith, type Peers } from '@agent-cpr/client';
import type { Config } from '@agent-cpr/config';
import { remotePeers, type RemotePeers } from '@agent-cpr/peers';
import type { Command } from 'commander';
import { configOf, globalsOf, type Globals } from '../globals.ts';

const WAIT_MS = 120_000;
/** However short the wait for an answer, storing the message gets this long. */
const CALL_MS_LEAST = 5000;

export interface Session {
  config: Config;
  globals: Globals;
  mesh: Peers;
  remote: RemotePeers;
  waitMs: number;
  /** For calls to the orchestrator. */
  timeoutMs: number | undefined;
}

export async function openSession(command: Command): Promise<Session> {
  const [globals, config] = [globalsOf(command), await configOf(command)];
  // A lazy client needs no server for a remote peer, and dials again after losing it.
  const { peers } = await connectWith(config, { lazy: true });
  return {
    config,
    globals,
    mesh: peers,
    remote: remotePeers(config),
    waitMs: globals.timeout ?? WAIT_MS,
    timeoutMs: globals.timeout && Math.max(globals.timeout, CALL_MS_LEAST),
  };
}
