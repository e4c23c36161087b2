import { connectBus, exchange, newInbox, type NatsConnection } from '@agent-cpr/bus';
import { jobSubjects } from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import { callerSettings, OPERATOR, type Config } from '@agent-cpr/config';
import { MeshError, subjects } from '@agent-cpr/protocol';
import type { JobService } from './mesh/job-roles.ts';

const ASK_TIMEOUT_MS = 3000;
/** A worker that is still trying the server lets the request pass. */
const TAIL_TIMEOUT_MS = 1000;

/** Undefined once an orchestrator leads, or counts this host's worker as live. Without `needsLeader`, the worker itself is asked. */
export async function jobServiceProblem(
  config: Config,
  kind: JobService,
  needsLeader: boolean,
): Promise<MeshError | undefined> {
  const login = callerSettings(config);
  const sender = login.sender ?? OPERATOR;
  let connection: NatsConnection | undefined;
  try {
    connection = await connectBus(login, { label: 'cpr readiness check' });
    if (kind === 'worker' && !needsLeader) await requireWorker(connection, config.name, sender);
    if (!needsLeader) return undefined;
    const { leader, workers } = await callOrchestrator(connection, sender, 'status', {}, ASK_TIMEOUT_MS);
    if (!leader) return new MeshError('busy', 'No orchestrator leads yet.');
    const isLive = kind !== 'worker' || workers.some(({ name, live }) => live && name === config.name);
    return isLive ? undefined : new MeshError('busy', `The orchestrator has not heard the worker ${config.name} yet.`);
  } catch (error) {
    if (error instanceof MeshError) return error;
    throw error;
  } finally {
    await connection?.close();
  }
}

/** Asking for the output of no run is the one request that a worker takes. */
async function requireWorker(connection: NatsConnection, worker: string, sender: string): Promise<void> {
  const [subject, inbox] = [jobSubjects.tail(worker, sender), newInbox(subjects.inbox(sender))];
  const { kind } = await exchange(connection, subject, inbox, { run: '', offset: 0 }, TAIL_TIMEOUT_MS);
  if (kind === 'refused') throw new MeshError('forbidden', `The NATS server does not let ${sender} use ${subject}.`);
  if (kind !== 'reply') throw new MeshError('no_daemon', `The worker ${worker} does not answer.`);
}
