import { existsSync } from 'node:fs';
import type { Config } from '@agent-cpr/config';

/** Whether the config names a gateway, or Hermes has a home where it is looked for. */
export function hasGateway({ namesGateway, gateway }: Config): boolean {
  return namesGateway || (gateway.kind === 'hermes' && existsSync(gateway.home));
}

export function gatewayWarnings({ name, gateway, paths }: Config): string[] {
  if (gateway.kind !== 'hermes' || existsSync(gateway.home)) return [];
  return [
    `There is no Hermes in ${gateway.home}, so ${name} has no gateway to look after. In ${paths.configFile}, set gateway.home, or gateway.kind: service for another program.`,
  ];
}
