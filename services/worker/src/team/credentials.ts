import type { Team } from '@agent-cpr/calls';
import { meshFiles, type Config } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import { passable, pick, type Variables } from '../run/environment.ts';

/** The variables that the job names for its members. Throws when one is not there. */
export async function credentialsOf(config: Config, { credentials: names = [] }: Team): Promise<Variables> {
  const found = pick(await passable(config), names);
  const missing = names.filter((name) => !found[name]);
  if (missing.length === 0) return found;
  throw new MeshError('config', `The worker ${config.name} has no value to give for ${missing.join(', ')}.`, {
    nextStep:
      `Set it in ${meshFiles(config).folder}/.env, or take it out of the job's credentials. ` +
      "The worker's own login and its targets' secrets are never given.",
  });
}
