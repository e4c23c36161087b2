import type { BridgeBeat, CallInput, CallResult, Verb } from '@agent-cpr/calls';
import type { BridgeSettings } from '@agent-cpr/peers';
import type { Logger } from '@agent-cpr/runtime';
import type { Audit } from '../audit.ts';
import type { Guards } from '../guards.ts';
import type { CallerTasks } from './caller-tasks.ts';
import type { PushHooks } from './push/hooks.ts';

export interface EndpointOptions {
  /** This agent's name on the mesh. */
  name: string;
  settings: BridgeSettings & { port: number };
  /** The skills that the owner chooses to show. */
  skills: NonNullable<BridgeBeat['skills']>;
  /** One call to the orchestrator, as this agent. It throws a MeshError. */
  call: <Name extends Verb>(verb: Name, params: CallInput<Name>, waitMs?: number) => Promise<CallResult<Name>>;
  guards: Guards;
  audit: Audit;
  log: Logger;
  /** Private to this bridge, and it exists. */
  folder: string;
}

/** What every request to an endpoint shares, once it listens. */
export interface Door extends EndpointOptions {
  url: string;
}

/** What a method works with, for one request of one proven caller. */
export interface Visit {
  door: Door;
  tasks: CallerTasks;
  push: PushHooks;
}
