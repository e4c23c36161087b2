import { connectWith, type FleetAgent, type FleetState } from '@agent-cpr/client';
import { rosterNames } from '@agent-cpr/config';
import type { Found, Source } from '../core/types.ts';

const TROUBLES: Record<FleetState, [Found['severity'], string] | undefined> = {
  running: undefined,
  degraded: ['warning', 'Its gateway is degraded.'],
  unresponsive: ['critical', 'Its gateway does not respond.'],
  dead: ['critical', 'Its gateway is dead.'],
  stopped: ['warning', 'Its gateway is stopped.'],
  absent: ['warning', 'It has no gateway.'],
  silent: ['critical', 'Its daemon is not heard.'],
  left: ['warning', 'Its daemon was stopped.'],
  no_heartbeat: ['warning', 'Its daemon answers, but sends no heartbeat.'],
  unknown: ['warning', 'The state of its gateway is not known.'],
};

export function gatewayFindings({ agent: subject, state, namesakes }: FleetAgent): Found[] {
  const trouble = TROUBLES[state];
  const found: Found[] = trouble ? [{ rule: 'gateway-down', subject, severity: trouble[0], message: trouble[1] }] : [];
  if (namesakes.length > 0)
    found.push({ rule: 'gateway-namesake', subject, severity: 'warning', message: 'Several daemons use this name.' });
  return found;
}

export const gatewaysSource: Source = {
  name: 'gateways',
  async collect({ config, settings }) {
    const expect = [...settings.digest.gateways.expect, ...(await rosterNames(config))];
    // Without paths the client writes no cache, which a dry run must not.
    const client = await connectWith({ ...config, paths: undefined });
    try {
      return { found: (await client.fleet({ expect })).agents.flatMap(gatewayFindings) };
    } finally {
      await client.close();
    }
  },
};
