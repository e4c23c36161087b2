import { join } from 'node:path';
import type { Config } from '@agent-cpr/config';
import { childEnvironment, ownProgram, type Environment } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { pingProblem } from '../ask.ts';
import { loginVariables } from '../variables.ts';
import type { Child } from './children.ts';
import type { Stage } from './stage.ts';

/** The daemon for this user's own gateway. Starting and stopping it does nothing to the gateway. */
export async function startDaemon(stage: Stage): Promise<Child> {
  const { config, flags } = stage;
  const args = flags.config ? ['--config', config.paths.configFile] : [];
  return runDaemon(stage, config, args, { ...childEnvironment(), ...loginVariables(config.nats) });
}

/** Starts a daemon, and waits until that very process answers a ping. */
export async function runDaemon(stage: Stage, config: Config, args: string[], env: Environment): Promise<Child> {
  const { name } = config;
  const caller = { ...config, nats: { ...config.nats, servers: stage.servers } };
  // On a shared server, a namesake would take requests that are meant for the one that is there.
  if (!stage.ownsServer && (await pingProblem(caller, 0))?.code === 'busy')
    throw new MeshError('busy', `A daemon named ${name} already runs, and answers at ${stage.servers.join(', ')}.`, {
      nextStep: 'Use that one, or leave out --only and choose a free --port.',
    });
  const daemon = await stage.children.start({
    label: `the daemon for ${name}`,
    command: [...ownProgram('agent-cpr'), name, '--nats', stage.servers.join(','), ...args],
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
      nextStep: `Use it: \`cpr status ${name}\`. Or stop it first; if it is installed, with \`systemctl --user stop agent-cpr\`.`,
    });
  }
  return daemon;
}
