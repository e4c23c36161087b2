import type { NatsConnection } from '@agent-cpr/bus';
import { jobSubjects, tailRequestSchema } from '@agent-cpr/calls';
import { answerRequests } from './answerer.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { Worker } from './worker.ts';

/** Answers requests for the output of a run in progress. */
export function serveTail(connection: NatsConnection, worker: Worker, { active }: Dispatcher): void {
  const subject = jobSubjects.tail(worker.service.config.name, '*');
  answerRequests(worker, connection, subject, tailRequestSchema, async ({ run, offset }) => {
    const claim = [...active].find((one) => one.run === run);
    const redactor = await claim?.redactor?.();
    const text = claim && redactor ? claim.output.wholeLines(redactor).slice(offset) : '';
    return { text, offset: offset + text.length, running: claim !== undefined };
  });
}
