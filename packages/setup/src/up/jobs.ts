import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { tailLines } from '@agent-cpr/files';
import { childEnvironment, ownProgram, withoutVariables, type Environment } from '@agent-cpr/proc';
import { isRecord, parseJson } from '@agent-cpr/protocol';
import { jobServiceProblem } from '../ask-jobs.ts';
import { LOG_LINES, readableLogLine } from '../daemon-log.ts';
import type { JobService } from '../mesh/job-roles.ts';
import { loginVariables } from '../variables.ts';
import type { Child } from './children.ts';
import { LOGIN_VARIABLES } from './daemon.ts';
import type { Stage } from './stage.ts';

/** The worker first ends its runs, and hands in their results. */
const WORKER_STOP_GRACE_MS = 30_000;
const EXPLAIN_AFTER_MS = 5000;
const WARNING_LEVEL = 40;

/** Starts the orchestrator and waits for a leader, or starts the worker and waits until it is live. */
export async function startJobService(stage: Stage, kind: JobService): Promise<Child[]> {
  const { config, flags, venue } = stage;
  const servers = venue.servers.join(',');
  const env = serviceEnvironment(stage);
  const child = await stage.children.start({
    label: `the ${kind}`,
    command: [...ownProgram(kind), '--nats', servers, ...(flags.config ? ['--config', config.paths.configFile] : [])],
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

export function serviceEnvironment({ config, flags, venue }: Stage): Environment {
  // --as and CPR_AS name the person at the terminal, not these services.
  const inherited = withoutVariables(childEnvironment(), /^CPR_AS$/);
  const env = venue.mesh && venue.own ? withoutVariables(inherited, LOGIN_VARIABLES) : inherited;
  // A login in the URL is not in `servers`.
  const { user, password, token } = config.nats;
  if (!venue.mesh && (flags.nats ?? env.NATS_URL)?.includes('@'))
    Object.assign(env, loginVariables({ servers: [], user, password, token }));
  return env;
}

export async function warningsIn(logFile: string): Promise<string[]> {
  const isWarning = (entry: unknown): boolean => isRecord(entry) && Number(entry.level) >= WARNING_LEVEL;
  return ((await tailLines(logFile, LOG_LINES)) ?? [])
    .filter((line) => isWarning(parseJson(line)))
    .map(readableLogLine);
}
