import { TEAM_DEFAULTS, type Team } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import { parseDuration } from '@agent-cpr/protocol';
import type { RepoContext } from '@agent-cpr/teams';
import type { Variables } from '../run/environment.ts';
import type { Place } from '../run/place.ts';
import { teamsFolder } from './folder.ts';

/** Set-up and tests get no credential, even one that `worker.pass_env` would let through. */
export function repoContext(
  config: Config,
  { runAs, env }: Pick<Place, 'runAs' | 'env'>,
  team: Pick<Team, 'credentials' | 'test_timeout'>,
  credentials: Variables,
  marker: string,
): RepoContext {
  return {
    marker,
    runAs,
    stateFolder: teamsFolder(config),
    secrets: Object.values(credentials),
    env: Object.fromEntries(Object.entries(env).filter(([name]) => !team.credentials?.includes(name))),
    testTimeoutMs: parseDuration(team.test_timeout ?? '') ?? TEAM_DEFAULTS.testTimeoutMs,
  };
}
