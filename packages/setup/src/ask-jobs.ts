import { exchange, newInbox, type NatsConnection } from '@agent-cpr/bus';
import { jobSubjects } from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import type { Config } from '@agent-cpr/config';
import { MeshError, subjects } from '@agent-cpr/protocol';
import { asCaller } from './caller.ts';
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
  try {
    await asCaller(config, { label: 'cpr readiness check' }, async (connection, sender) => {
      if (needsLeader) await requireLeader(connection, sender, kind === 'worker' ? config.name : undefined);
      else if (kind === 'worker') await requireWorker(connection, config.name, sender);
    });
    return undefined;
  } catch (error) {
    if (error instanceof MeshError) return error;
    throw error;
  }
}

async function requireLeader(connection: NatsConnection, sender: string, worker: string | undefined): Promise<void> {
  const { leader, workers } = await callOrchestrator(connection, sender, 'status', {}, ASK_TIMEOUT_MS);
  if (!leader) throw new MeshError('busy', 'No orchestrator leads yet.');
  if (worker !== undefined && !workers.some(({ name, live }) => live && name === worker))
    throw new MeshError('busy', `The orchestrator has not heard the worker ${worker} yet.`);
}

/** Asking for the output of no run is the one request that a worker takes. */
async function requireWorker(connection: NatsConnection, worker: string, sender: string): Promise<void> {
  const [subject, inbox] = [jobSubjects.tail(worker, sender), newInbox(subjects.inbox(sender))];
  const { kind } = await exchange(connection, subject, inbox, { run: '', offset: 0 }, TAIL_TIMEOUT_MS);
  if (kind === 'refused') throw new MeshError('forbidden', `The NATS server does not let ${sender} use ${subject}.`);
  if (kind !== 'reply') throw new MeshError('no_daemon', `The worker ${worker} does not answer.`);
}
