import type { BridgeBeat, CallInput, CallResult, Verb } from '@agent-cpr/calls';
import type { BridgeSettings } from '@agent-cpr/peers';
import { MeshError } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import type { Audit } from '../audit.ts';
import type { Guards } from '../guards.ts';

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

export interface Endpoint {
  /** Where callers reach it. */
  url: string;
  close(): Promise<void>;
}

/** Resolves once it listens. */
export function startEndpoint({ settings }: EndpointOptions): Promise<Endpoint> {
  return Promise.reject(new MeshError('config', `This build cannot listen on port ${settings.port}.`));
}
