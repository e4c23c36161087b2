import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { connectBus } from '@agent-cpr/bus';
import { callOrchestrator } from '@agent-cpr/client';
import { agentStateFolder, callerSettings, OPERATOR, type Config } from '@agent-cpr/config';
import { jobServicesOf } from '../../mesh/job-roles.ts';
import { DOCTOR, type JobFacts } from '../facts.ts';
import { observe } from './observe.ts';

export async function probeJobs(config: Config, timeoutMs: number): Promise<JobFacts> {
  const login = callerSettings(config);
  const connection = await connectBus(login, { label: DOCTOR, timeoutMs });
  // Less than the whole, so that a silent orchestrator is told from a silent server.
  const waitMs = timeoutMs * 0.8;
  try {
    return {
      services: await jobServicesOf(config),
      hasHadLeader: existsSync(join(agentStateFolder(config.paths.stateDir, config.name), 'leader.json')),
      hasJetStream: connection.info?.jetstream === true,
      status: await observe(waitMs, () => callOrchestrator(connection, login.sender ?? OPERATOR, 'status', {}, waitMs)),
    };
  } finally {
    await connection.close();
  }
}
