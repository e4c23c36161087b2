import { connectBus, type NatsConnection } from '@agent-cpr/bus';
import { callOrchestrator } from '@agent-cpr/client';
import { callerSettings, OPERATOR, type Config } from '@agent-cpr/config';
import type { OpsContext } from '@agent-cpr/ops';
import { isName, MeshError, NAME_RULE } from '@agent-cpr/protocol';

export const LABEL = 'cpr facts';

/** Connects at the first call. */
export function callerOf(config: Config, timeoutMs: number | undefined): OpsContext['call'] {
  const nats = callerSettings(config);
  let connecting: Promise<NatsConnection> | undefined;
  return async (verb, params) => {
    connecting ??= connectBus(nats, { label: LABEL, timeoutMs });
    return callOrchestrator(await connecting, nats.sender ?? OPERATOR, verb, params, timeoutMs);
  };
}

export function requireHostName(host: string): string {
  if (isName(host)) return host;
  throw new MeshError('usage', `${JSON.stringify(host)} cannot be a host's name.`, {
    nextStep: `A name is ${NAME_RULE}.`,
  });
}
