import { connectBus, exchange, newInbox, type Exchange } from '@agent-cpr/bus';
import { callerSettings, loadConfig, OPERATOR, type ConfigFlags } from '@agent-cpr/config';
import { letReadsBlock } from '@agent-cpr/files';
import { explain, isName, MeshError, NAME_RULE, subjects, teamSubjects } from '@agent-cpr/protocol';
import { projectKey } from '../bus/addresses.ts';
import { Failure } from './failure.ts';
import type { Attempt, Route } from './route.ts';

/** Asks the worker that keeps the project. When there is none, asks `worker`, or whichever is free. */
export async function natsRoute(flags: ConfigFlags, project: string, worker: string | undefined): Promise<Route> {
  if (worker !== undefined && !isName(worker)) throw new Failure(`A2A_WORKER must be a name: ${NAME_RULE}`);
  letReadsBlock();
  const settings = callerSettings(await loadConfig(flags));
  const sender = settings.sender ?? OPERATOR;
  const dial = (): ReturnType<typeof connectBus> => connectBus(settings, { label: 'a2a' });
  let connection = await dial();

  const attemptOf = (outcome: Exchange): Attempt => {
    if (outcome.kind === 'reply') return { text: outcome.text };
    if (outcome.kind === 'refused')
      throw new Failure(
        `the NATS server does not let ${sender} use the bus — it takes a key with the role operator, agent or team, and after an upgrade \`cpr init --update-permissions\` on each server's host`,
      );
    const where = settings.servers.join(', ');
    const misses = {
      no_responders: `no worker${worker ? ` named ${worker}` : ''} is connected to the NATS server at ${where}, and a worker keeps the bus — start one with \`cpr up\` or \`cpr serve worker\``,
      timeout: `the worker that keeps project '${project}' does not answer — see: cpr cron status`,
      disconnected: `lost the NATS server at ${where} — see: cpr doctor`,
    };
    return { miss: misses[outcome.kind], isAbsent: outcome.kind === 'no_responders' };
  };

  return async (request, timeoutMs) => {
    try {
      if (connection.isClosed()) connection = await dial();
    } catch (error) {
      if (error instanceof MeshError && error.code === 'no_server') return { miss: explain(error), isAbsent: false };
      throw error;
    }
    const ask = (subject: string): Promise<Exchange> =>
      exchange(connection, subject, newInbox(subjects.inbox(sender)), request, timeoutMs);
    const outcome = await ask(teamSubjects.bus(projectKey(project), sender));
    return attemptOf(
      outcome.kind === 'no_responders' ? await ask(teamSubjects.open(worker ?? 'all', sender)) : outcome,
    );
  };
}
