import { haltReason } from '@agent-cpr/calls';
import { connectWith, type Client } from '@agent-cpr/client';
import type { ConfigFlags } from '@agent-cpr/config';
import { findHomes } from './homes.ts';
import { surveyHost } from './host.ts';
import { planMesh } from './mesh.ts';
import { obstacleOf, type Obstacle, type Site } from './mover.ts';

export interface AdoptOptions extends Pick<Site, 'timeoutMs' | 'isForced' | 'say'> {
  flags: ConfigFlags;
}

/** Looks at the account anew, since each move changes it. */
export async function withSite<Result>(options: AdoptOptions, work: (site: Site) => Promise<Result>): Promise<Result> {
  const host = await surveyHost(options.flags);
  const { config, hasUnits } = host;
  const client = await connectWith(config, { lazy: true });
  try {
    const obstacle = (await planMesh(host)).obstacle ?? (await refusalOf(client, options.timeoutMs));
    return await work({ ...options, config, hasUnits, client, obstacle, homes: await findHomes(config) });
  } finally {
    await client.close();
  }
}

/** Why a mesh that answers would not run what is moved to it. */
async function refusalOf({ cron }: Client, timeoutMs: number | undefined): Promise<Obstacle | undefined> {
  const status = await cron.status({ timeoutMs }).catch(() => undefined);
  if (!status) return undefined;
  if (status.halt) return { reason: haltReason(status.halt), next_step: 'cpr resume' };
  return cron.apply({}, { dryRun: true, timeoutMs }).then(() => undefined, obstacleOf);
}
