import { connectBus, exchange, newInbox, type NatsConnection } from '@agent-cpr/bus';
import { opsSubjects, type GateReply } from '@agent-cpr/calls';
import { subjects } from '@agent-cpr/protocol';
import { SECRETS } from '../settings.ts';
import type { Outside } from '../world/outside.ts';
import { GATE, OWNER } from '../world/set-up.ts';
import type { Owner, Workload } from './owner.ts';

const REPLY_WAIT_MS = 10_000;

/** Reports through the gate, each under a new name and sent twice at once. Every fifth holds the gate's own token. */
export function reports({ nats, told }: Owner, outside: Outside): Workload {
  let connection: NatsConnection;
  let count = 0;
  const report = async (text: string): Promise<GateReply[]> => {
    const title = `report-${count++}`;
    const request = { op: 'report', name: title, title, body: `${text}\n`, is_clean: false };
    const send = async (): Promise<GateReply[]> => {
      const inbox = newInbox(subjects.inbox(OWNER));
      const outcome = await exchange(connection, opsSubjects.gate(GATE, OWNER), inbox, request, REPLY_WAIT_MS);
      return outcome.kind === 'reply' ? [JSON.parse(outcome.text) as GateReply] : [];
    };
    const replies = (await Promise.all([send(), send()])).flat();
    if (replies.some(({ ok }) => ok)) told.reports.push(title);
    return replies;
  };
  return {
    prepare: async () => (connection = await connectBus(nats, { label: 'chaos', reconnect: true })),
    steps: [[5000, (round) => report(round % 5 === 4 ? `It uses ${SECRETS.forge}.` : 'A disk is nearly full.')]],
    proofs: {
      async gate() {
        const replies = await report('It is morning.');
        if (!replies.some((reply) => reply.ok && reply.result.outcome === 'created'))
          throw new Error(`It answered ${JSON.stringify(replies)}.`);
      },
    },
    readBack() {
      const isWritten = told.reports.every((title) => outside.issues.some((issue) => issue.title === title));
      return isWritten ? Promise.resolve() : Promise.reject(new Error('Reports are still queued.'));
    },
  };
}
