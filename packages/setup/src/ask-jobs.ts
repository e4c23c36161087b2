import { connectBus, exchange, newInbox, type NatsConnection } from '@agent-cpr/bus';
import { jobSubjects } from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import { callerSettings, OPERATOR, type Config } from '@agent-cpr/config';
import { MeshError, subjects } from '@agent-cpr/protocol';
import type { JobService } from './mesh/job-roles.ts';

const ASK_TIMEOUT_MS = 3000;

/** Undefined once an orchestrator leads, or this host's worker answers and, with `needsLeader`, counts as live. */
export async function jobServiceProblem(
  config: Config,
  kind: JobService,
  needsLeader: boolean,
): Promise<string | undefined> {
  const login = callerSettings(config);
  const sender = login.sender ?? OPERATOR;
  let connection: NatsConnection | undefined;
  try {
    connection = await connectBus(login, { label: 'cpr readiness check' });
    if (kind === 'worker' && !(await workerAnswers(connection, config.name, sender)))
      return `The worker ${config.name} does not answer.`;
    if (!needsLeader) return undefined;
    const { leader, workers } = await callOrchestrator(connection, sender, 'status', {}, ASK_TIMEOUT_MS);
    if (!leader) return 'No orchestrator leads yet.';
    const isLive = kind !== 'worker' || workers.some(({ name, live }) => live && name === config.name);
    return isLive ? undefined : `The orchestrator has not heard the worker ${config.name} yet.`;
  } catch (error) {
    if (error instanceof MeshError) return error.message;
    throw error;
  } finally {
    await connection?.close();
  }
}

/** Asking for the output of no run is the one request that a worker takes. */
async function workerAnswers(connection: NatsConnection, worker: string, sender: string): Promise<boolean> {
  const [subject, inbox] = [jobSubjects.tail(worker, sender), newInbox(subjects.inbox(sender))];
  return (await exchange(connection, subject, inbox, { run: '', offset: 0 }, ASK_TIMEOUT_MS)).kind === 'reply';
}
