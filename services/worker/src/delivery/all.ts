import { JOB_LIMITS } from '@agent-cpr/calls';
import { enabledPlatforms, type HermesConfig } from '@agent-cpr/hermes';
import { isRecord } from '@agent-cpr/protocol';
import { hermesOf } from '../homes.ts';
import type { Worker } from '../worker.ts';

const HOME_VARIABLES: Record<string, string> = { matrix: 'MATRIX_HOME_ROOM', email: 'EMAIL_HOME_ADDRESS' };

/** What the target `all` means here: the named targets, and the Hermes platforms that have a home channel. */
export async function allTargets(
  { service: { config }, homes }: Worker,
  hermesHome: string | undefined,
): Promise<string[]> {
  const { settings } = await homes.read(hermesOf(config, hermesHome).home);
  const platforms = enabledPlatforms(settings, {}).filter((platform) => hasHomeChannel(settings, platform));
  return [...new Set([...Object.keys(config.targets), ...platforms])].slice(0, JOB_LIMITS.deliveries);
}

function hasHomeChannel({ dotenv, tree }: HermesConfig, platform: string): boolean {
  const variable = HOME_VARIABLES[platform] ?? `${platform.toUpperCase()}_HOME_CHANNEL`;
  const block = isRecord(tree.platforms) && tree.platforms[platform];
  return [dotenv[variable], tree[variable], isRecord(block) && block.home_channel].some(Boolean);
}
