import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { ownProgram } from '@agent-cpr/proc';
import { jobServiceProblem } from '../ask-jobs.ts';
import { warningsIn } from '../daemon-log.ts';
import type { JobService } from '../mesh/job-roles.ts';
import type { Child } from './children.ts';
import { serviceEnvironment, serviceFlags } from './service-settings.ts';
import type { Stage } from './stage.ts';

/** The worker first ends its runs, and hands in their results. */
const WORKER_STOP_GRACE_MS = 30_000;
const EXPLAIN_AFTER_MS = 5000;

/** Starts the orchestrator and waits for a leader, or starts the worker and waits until it is live. */
export async function startJobService(stage: Stage, kind: JobService): Promise<Child[]> {
  const { flags, venue } = stage;
  const servers = venue.servers.join(',');
  const env = serviceEnvironment(stage);
  const child = await stage.children.start({
    label: `the ${kind}`,
    command: [...ownProgram(kind), ...serviceFlags(stage)],
    env,
    logFile: join(stage.folder, `${kind}.log`),
    ...(kind === 'worker' && { stopGraceMs: WORKER_STOP_GRACE_MS, ownsTree: true }),
  });

  const caller = await loadConfig({ config: flags.config, nats: servers }, env);
  const needsLeader = stage.services.includes('orchestrator');
  // A cluster has no store until most of its servers are up, and stopping this one would not help with that.
  const isPatient = venue.own !== undefined && venue.servers.length > 1;
  let explainAtMs = performance.now() + EXPLAIN_AFTER_MS;
  await stage.children.awaitReady(
    child,
    async () => {
      const problem = (await jobServiceProblem(caller, kind, needsLeader))?.message;
      if (problem && performance.now() > explainAtMs) {
        explainAtMs = Infinity;
        stage.say(`Waiting for the ${kind}. ${problem}`);
      }
      return problem;
    },
    isPatient ? Infinity : undefined,
  );
  if (!venue.mesh) for (const warning of await warningsIn(child.logFile)) stage.say(`The ${kind} says: ${warning}`);
  return [child];
}
