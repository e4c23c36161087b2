import { exchange, newInbox, type NatsConnection } from '@agent-cpr/bus';
import { OPERATOR } from '@agent-cpr/config';
import { subjects } from '@agent-cpr/protocol';
import { askerOn, type Ask } from '../../packages/teams/src/a2a/bus-client.ts';

/** The client of `a2a`, as the operator, on one subject. */
export function busClient(connection: NatsConnection, subject: string, project: string): Ask {
  return askerOn(async (request, timeoutMs) => {
    const outcome = await exchange(connection, subject, newInbox(subjects.inbox(OPERATOR)), request, timeoutMs);
    return outcome.kind === 'reply' ? outcome : { miss: outcome.kind, isAbsent: true };
  }, project);
}
