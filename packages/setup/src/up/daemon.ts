import { join } from 'node:path';
import { callerSettings, loadConfig, type Config } from '@agent-cpr/config';
import { childEnvironment, ownProgram, withoutVariables, type Environment } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { pingProblem } from '../ask.ts';
import { LOGIN_VARIABLES, loginVariables } from '../variables.ts';
import type { Child } from './children.ts';
import type { Stage } from './stage.ts';

const useOrStop = (name: string): string =>
  `Use it: \`cpr status ${name}\`. Or stop it first; if it is installed, with \`systemctl --user stop agent-cpr.target\`.`;

/** The daemon for this user's own gateway. Starting and stopping it does nothing to the gateway. */
export async function startDaemon(stage: Stage): Promise<Child> {
  const { config, flags } = stage;
  const args = flags.config ? ['--config', config.paths.configFile] : [];
  const { mesh, own, servers } = stage.venue;
  const env = mesh && own ? withoutVariables(childEnvironment(), LOGIN_VARIABLES) : childEnvironment();
  // Read anew: the keys of a mesh that `cpr up` made count once its server runs.
  const current = await loadConfig({ config: flags.config, nats: servers.join(',') }, env);
  if (mesh) return runDaemon(stage, current, args, env);
  return runDaemon(stage, config, args, { ...env, ...loginVariables(config.nats) });
}

/** Starts a daemon, and waits until that very process answers a ping. */
export async function runDaemon(stage: Stage, config: Config, args: string[], env: Environment): Promise<Child> {
  const { name } = config;
  const { servers, own } = stage.venue;
  const caller = { ...config, nats: { ...callerSettings(config), servers }, operator: undefined };
  // On a shared server, a namesake would take requests that are meant for the one that is there.
  if (!own && (await pingProblem(caller, 0))?.code === 'busy')
    throw new MeshError('busy', `A daemon named ${name} already runs, and answers at ${servers.join(', ')}.`, {
      nextStep:
        stage.flags.only === undefined
          ? useOrStop(name)
          : 'Use that one, or leave out --only and choose a free --port.',
    });
  const daemon = await stage.children.start({
    label: `the daemon for ${name}`,
    command: [...ownProgram('agent-cpr'), name, '--nats', servers.join(','), ...args],
    env,
    logFile: join(stage.folder, `${name}.log`),
  });
  try {
    await stage.children.awaitReady(daemon, async () => {
      const problem = await pingProblem(caller, daemon.pid);
      // The server is up by now, so waiting would not mend these.
      if (problem && ['no_server', 'forbidden', 'config'].includes(problem.code)) throw problem;
      return problem?.message;
    });
  } catch (error) {
    if (!(error instanceof MeshError) || !error.log?.some((line) => /already run/i.test(line))) throw error;
    throw new MeshError('busy', `A daemon named ${name} already runs on this host.`, {
      nextStep: useOrStop(name),
    });
  }
  return daemon;
}
