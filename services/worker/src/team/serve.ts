import { announce, listen, routeReply, type NatsConnection } from '@agent-cpr/bus';
import { teamLogRequestSchema, teamProbeRequestSchema, teamSubjects } from '@agent-cpr/calls';
import { isName, messageOf, readAnnouncement } from '@agent-cpr/protocol';
import { Throttle } from '@agent-cpr/runtime';
import type * as z from 'zod';
import type { Dispatcher } from '../dispatcher.ts';
import type { Worker } from '../worker.ts';
import { sessionFolder } from './folder.ts';
import { logFile, readLog } from './log.ts';
import { probeTeam } from './probe.ts';

/** Answers requests for a session's log, and for a trial of all that a session needs. */
export function serveTeams(connection: NatsConnection, worker: Worker, { active }: Dispatcher): void {
  const { config, log } = worker.service;
  const throttle = new Throttle();
  const serve = <Request>(
    pattern: string,
    schema: z.ZodType<Request>,
    answer: (request: Request) => Promise<object>,
  ): void =>
    void listen(connection, pattern, ({ subject, data, reply }) => {
      const sender = subject.split('.').at(-1) ?? '';
      const route = worker.mesh.connection && isName(sender) && routeReply(sender, reply, undefined).subject;
      const request = readAnnouncement(schema, data);
      const release = route && request && throttle.admit(sender, performance.now());
      if (!release) return;
      void answer(request)
        .then((body) => announce(connection, route, body))
        .catch((error: unknown) => log.warn(`Cannot answer ${subject}: ${messageOf(error)}`))
        .finally(release);
    });

  serve(teamSubjects.log(config.name, '*'), teamLogRequestSchema, async ({ job, run, member, offset }) => {
    // Looked at first, so that the last lines of a session are read before it is said to have ended.
    const isActive = [...active].some((claim) => claim.job === job && claim.run === run);
    if (member !== undefined && !isName(member)) return { text: '', offset, running: false };
    const { hasMore, ...page } = await readLog(logFile(sessionFolder(config, job, run), member), offset);
    return { ...page, running: isActive || hasMore };
  });

  const probes = new Map<string, Promise<object>>();
  serve(teamSubjects.probe(config.name, '*'), teamProbeRequestSchema, ({ job }) => {
    const probe = probes.get(job) ?? probeTeam(worker, job).finally(() => probes.delete(job));
    probes.set(job, probe);
    return probe;
  });
}
