import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { callOrchestrator } from '@agent-cpr/client';
import { agentStateFolder, type Config } from '@agent-cpr/config';
import { isStoreDiskFull } from '@agent-cpr/jobs';
import { asCaller } from '../../caller.ts';
import { jobServicesOf } from '../../mesh/job-roles.ts';
import { DOCTOR, type JobFacts } from '../facts.ts';
import { observe } from './observe.ts';

export function probeJobs(config: Config, timeoutMs: number): Promise<JobFacts> {
  // Less than the whole, so that a silent orchestrator is told from a silent server.
  const waitMs = timeoutMs * 0.8;
  return asCaller(config, { label: DOCTOR, timeoutMs }, async (connection, sender) => ({
    services: await jobServicesOf(config),
    hasHadLeader: existsSync(join(agentStateFolder(config.paths.stateDir, config.name), 'leader.json')),
    hasJetStream: connection.info?.jetstream === true,
    isStoreDiskFull: await isStoreDiskFull(config),
    status: await observe(waitMs, () => callOrchestrator(connection, sender, 'status', {}, waitMs)),
  }));
}
