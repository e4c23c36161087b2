import type { Config, HermesSettings } from '@agent-cpr/config';
import { MeshError, type Finding } from '@agent-cpr/protocol';
import type { Redactor } from '@agent-cpr/redact';
import { EventLog } from './events.ts';
import { openGateway, type Gateway } from './gateway/gateway.ts';
import { Outcomes } from './outcomes.ts';
import { Secrets } from './secrets.ts';
import { PlainCallers } from './serving/plain-callers.ts';
import { openState, type State } from './state.ts';

/** Everything that handlers work with, in the daemon, under `--once` and in a repair process alike. */
export interface Agent {
  config: Config;
  state: State;
  outcomes: Outcomes;
  secrets: Secrets;
  gateway: Gateway;
  events: EventLog;
  plainCallers: PlainCallers;
  /** Findings about the daemon itself, which `status` passes on. */
  notices: Set<() => Finding[]>;
}

export function openAgent(config: Config): Agent {
  const state = openState(config);
  const secrets = new Secrets(config);
  const gateway = openGateway(config, state, () => secrets.hermesConfig());
  return {
    config,
    state,
    outcomes: new Outcomes(state.folder),
    secrets,
    gateway,
    events: new EventLog(config.name, state.folder, secrets),
    plainCallers: new PlainCallers(state.folder),
    notices: new Set(),
  };
}

export function currentRedactor({ secrets, gateway }: Agent): Promise<Redactor> {
  return secrets.refresh(gateway.observer.surroundings.env);
}

export function requireHermes({ config }: Agent, command: string): HermesSettings {
  if (config.gateway.kind === 'hermes') return config.gateway;
  throw new MeshError('failed', `${command} needs a Hermes gateway, and ${config.name}'s is of kind service.`, {
    nextStep: 'Use status, logs or restart-gateway.',
  });
}
