import { childEnvironment, withoutVariables, type Environment } from '@agent-cpr/proc';
import { LOGIN_VARIABLES, loginVariables } from '../variables.ts';
import type { Stage } from './stage.ts';

/** The flags that point a service at the server and the config of this `cpr up`. */
export function serviceFlags({ config, flags, venue }: Stage): string[] {
  return ['--nats', venue.servers.join(','), ...(flags.config ? ['--config', config.paths.configFile] : [])];
}

export function serviceEnvironment({ config, flags, venue }: Stage): Environment {
  // --as and CPR_AS name the person at the terminal, not these services.
  const inherited = withoutVariables(childEnvironment(), /^CPR_AS$/);
  const env = venue.mesh && venue.own ? withoutVariables(inherited, LOGIN_VARIABLES) : inherited;
  // A login in the URL is not in `servers`.
  const { user, password, token } = config.nats;
  if (!venue.mesh && (flags.nats ?? env.NATS_URL)?.includes('@'))
    Object.assign(env, loginVariables({ servers: [], user, password, token }));
  return env;
}
