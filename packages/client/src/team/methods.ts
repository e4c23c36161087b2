import { teamProbeReplySchema, teamSubjects, type TeamStatus } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import { Caller } from '../caller.ts';
import type { CronOptions } from '../cron/types.ts';
import type { Router } from '../router.ts';
import { readLog } from './logs.ts';
import type { Teams } from './types.ts';

/** The worker starts each agent CLI, and fetches a repository. */
const PROBE_WAIT_MS = 60_000;

export function createTeams(router: Router): Teams {
  const caller = new Caller(router);
  const status: Teams['status'] = async (job, options) => (await caller.call('team-status', { job }, options)).teams;
  const statusOf = async (job: string, options?: CronOptions): Promise<TeamStatus> => {
    const [team] = await status(job, options);
    if (team) return team;
    throw new MeshError('not_found', `${job} is not a team.`, { nextStep: 'cpr team status' });
  };
  const place: Teams['place'] = (job, given, options) => caller.call('team-place', { ...given, job }, options);
  return {
    status,
    place,
    history: (job, { project, limit, ...options } = {}) =>
      caller.call('team-history', { job, project, limit }, options),
    logs: async (job, options) => readLog(caller, await statusOf(job, options), options),
    async stop(job, options = {}) {
      const { session, next_project } = await statusOf(job, options);
      const current = session?.outcome === 'running' ? session.project : null;
      const skipped = options.skip ? (current ?? next_project) : null;
      // First, so that a tick between the two calls cannot start the same project again.
      if (skipped !== null) await place(job, { project: skipped, moves_on: true }, options);
      return { runs: (await caller.call('cancel', { job }, options)).runs, skipped };
    },
    async probe(job, options) {
      const { host } = await statusOf(job, options);
      if (host === null) throw new MeshError('config', `${job} has no host.`, { nextStep: 'Give it one.' });
      const timeoutMs = options?.timeoutMs ?? PROBE_WAIT_MS;
      return caller.askWorker(host, teamSubjects.probe, { job }, teamProbeReplySchema, timeoutMs);
    },
  };
}
