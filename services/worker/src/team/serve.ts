import type { NatsConnection } from '@agent-cpr/bus';
import { teamLogRequestSchema, teamProbeRequestSchema, teamSubjects } from '@agent-cpr/calls';
import { isName } from '@agent-cpr/protocol';
import { answerRequests } from '../answerer.ts';
import type { Dispatcher } from '../dispatcher.ts';
import type { Worker } from '../worker.ts';
import { sessionFolder } from './folder.ts';
import { logFile, readLog } from './log.ts';
import { probeTeam } from './probe.ts';

/** Answers requests for a session's log, and for a trial of all that a session needs. */
export function serveTeams(connection: NatsConnection, worker: Worker, { active }: Dispatcher): void {
  const { config } = worker.service;
  const [logs, trials] = [teamSubjects.log(config.name, '*'), teamSubjects.probe(config.name, '*')];

  answerRequests(worker, connection, logs, teamLogRequestSchema, async ({ job, run, member, offset }) => {
    // Looked at first, so that the last lines of a session are read before it is said to have ended.
    const isActive = [...active].some((claim) => claim.job === job && claim.run === run);
    if (member !== undefined && !isName(member)) return { text: '', offset, running: false };
    const { hasMore, ...page } = await readLog(logFile(sessionFolder(config, job, run), member), offset);
    return { ...page, running: isActive || hasMore };
  });

  const probes = new Map<string, Promise<object>>();
  answerRequests(worker, connection, trials, teamProbeRequestSchema, ({ job }) => {
    const probe = probes.get(job) ?? probeTeam(worker, job).finally(() => probes.delete(job));
    probes.set(job, probe);
    return probe;
  });
}
