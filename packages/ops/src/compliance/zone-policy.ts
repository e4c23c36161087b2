import { MeshError } from '@agent-cpr/protocol';
import type { OpsContext } from '../core/types.ts';
import { hostsWith } from './running.ts';
import { commonestZone, spelledZone, zoneTest } from './zones.ts';

export interface ZonePolicy {
  zone: string;
  isWanted: (value: string) => boolean;
}

export async function zonePolicy(context: OpsContext): Promise<ZonePolicy> {
  const typed =
    context.settings.compliance.timezone ??
    commonestZone((await hostsWith(context, 'timezone')).hosts.map(({ value }) => value));
  if (typed === undefined)
    throw new MeshError('config', "No host's facts have a time zone.", { nextStep: 'Set compliance.timezone.' });
  const zone = spelledZone(typed);
  return { zone, isWanted: zoneTest(zone) };
}
