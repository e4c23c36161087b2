import { loadConfig, pathsFor, type Config, type ConfigFlags, type Variables } from '@agent-cpr/config';
import { messageOf } from '@agent-cpr/protocol';
import type { Invocation } from '../../install/old-unit.ts';
import { definedOnly } from '../../variables.ts';

export interface ConfigReading {
  config: Config;
  configError: string | undefined;
  knowsServer: boolean;
  /** The variables with which a sound config was read. */
  env?: Variables;
}

/** Only the blocks that say who this host is and how it reaches the server. */
function connectionBlocks(source: string): string {
  const blocks = source.split(/^(?=[^\s#\]}-])/m);
  return blocks.filter((block) => /^["']?(name|nats|operator)["']?\s*:/i.test(block)).join('');
}

/** The config as the daemon sees it, or as much of a broken one as can be read. */
export async function readConfig(given: ConfigFlags, unit: Invocation | undefined): Promise<ConfigReading> {
  const paths = pathsFor(process.env, given.config);
  const isSame =
    unit && pathsFor({ HOME: process.env.HOME, ...unit.env }, unit.flags.config).configFile === paths.configFile;
  const { name, nats, hermesHome } = isSame ? unit.flags : {};
  const { config: file, nats: url, as } = given;
  const flags = definedOnly({
    name,
    hermesHome,
    config: file,
    as,
    nats: url ?? (process.env.NATS_URL ? undefined : nats),
  });
  const env: Variables = { ...(isSame && unit.env), ...process.env };
  try {
    return { config: await loadConfig(flags, env), configError: undefined, knowsServer: true, env };
  } catch (error) {
    const configError = messageOf(error);
    const rest = await loadConfig(flags, env, connectionBlocks).catch(() => undefined);
    const isNamed = Boolean(flags.nats ?? env.NATS_URL);
    // A misspelt nats block would otherwise send the probes to the default server.
    const defaults = await loadConfig({}, { CPR_HOME: '/dev/null' });
    if (rest)
      return {
        config: rest,
        configError,
        knowsServer: isNamed || rest.nats.servers.join() !== defaults.nats.servers.join(),
      };
    const bare = await loadConfig({ ...flags, config: undefined }, { ...env, CPR_HOME: '/dev/null' }).catch(
      () => undefined,
    );
    return { config: { ...(bare ?? defaults), paths }, configError, knowsServer: isNamed && bare !== undefined };
  }
}
