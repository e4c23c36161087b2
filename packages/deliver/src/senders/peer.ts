import { connectBus, exchange, newInbox, type Exchange } from '@agent-cpr/bus';
import type { Target } from '@agent-cpr/config';
import { isRecord, parseJson, subjects } from '@agent-cpr/protocol';
import type { Notice } from '../notice.ts';
import type { Failure, MeshLogin, Plan } from '../sender.ts';
import { peerMessage } from './peer-message.ts';

const REPLY_MS = 10_000;
const LASTING_CODES: unknown[] = ['bad_request', 'unknown_command', 'forbidden', 'not_found'];

/** Delivered means stored: the message then waits for the agent, and a retry causes no second turn. */
export function peer({ agent }: Target & { kind: 'peer' }, notice: Notice, login?: MeshLogin): Plan {
  const part = async (signal?: AbortSignal): Promise<Failure | undefined> => {
    if (!login) return { isPermanent: true, reason: 'This sender has no login on the mesh.' };
    const sender = login.nats.sender ?? login.name;
    const connection = await connectBus(login.nats, { label: `cpr delivery ${sender}` });
    const close = (): void => void connection.close();
    signal?.addEventListener('abort', close);
    try {
      signal?.throwIfAborted();
      // Spelt out, since the package that names it would bring every call's schema into the daemon.
      const subject = `mesh.call.send-task.${sender}`;
      const inbox = newInbox(subjects.inbox(sender));
      return judge(await exchange(connection, subject, inbox, peerMessage(agent, notice), REPLY_MS), sender);
    } finally {
      signal?.removeEventListener('abort', close);
      await connection.close();
    }
  };
  return { parts: [part], gapMs: 0 };
}

function judge(outcome: Exchange, sender: string): Failure | undefined {
  const passing = (reason: string): Failure => ({ isPermanent: false, reason });
  switch (outcome.kind) {
    case 'no_responders':
      return passing('No orchestrator is connected to store the message.');
    case 'timeout':
      return passing('No orchestrator answered in time.');
    case 'disconnected':
      return passing('Lost the NATS server.');
    case 'refused':
      return passing(
        `The NATS server does not let ${sender} send messages. Run \`cpr init --update-permissions\` on its host.`,
      );
    case 'reply':
      return judgeReply(parseJson(outcome.text));
  }
}

function judgeReply(reply: unknown): Failure | undefined {
  const { result, error } = isRecord(reply) ? reply : {};
  if (isRecord(result) && typeof result.task === 'string')
    return result.state === 'rejected'
      ? { isPermanent: true, reason: `The message was rejected: ${String(result.reason)}` }
      : undefined;
  if (isRecord(error)) return { isPermanent: LASTING_CODES.includes(error.code), reason: String(error.message) };
  return { isPermanent: false, reason: "The answer is not an orchestrator's." };
}
