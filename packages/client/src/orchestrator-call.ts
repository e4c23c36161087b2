import { exchange, newInbox, type NatsConnection } from '@agent-cpr/bus';
import type { CallInput, CallReply, CallResult, Verb } from '@agent-cpr/calls';
import { formatDuration, isRecord, MeshError, parseJson, subjects } from '@agent-cpr/protocol';

const USUAL_WAIT_MS = 15_000;

export const REFUSAL_ADVICE =
  "Use the operator's key, or check this identity's roles. After an upgrade, run `cpr init --update-permissions` on each server's host.";

/** One call to any orchestrator, tried once. Returns its result, or throws a MeshError. */
export async function callOrchestrator<Name extends Verb>(
  connection: NatsConnection,
  sender: string,
  verb: Name,
  params: CallInput<Name>,
  timeoutMs: number = USUAL_WAIT_MS,
): Promise<CallResult<Name>> {
  // Imported up front, the schemas of every call would be built for each `cpr ping`.
  const { jobSubjects } = await import('@agent-cpr/calls');
  // A fresh inbox each time: a responder may write to any inbox whose name it has learnt.
  const outcome = await exchange(
    connection,
    jobSubjects.call(verb, sender),
    newInbox(subjects.inbox(sender)),
    params,
    timeoutMs,
  );
  switch (outcome.kind) {
    case 'no_responders':
      throw new MeshError('no_daemon', 'No orchestrator is connected to the NATS server.', {
        nextStep: 'Start one with `cpr up` or `cpr serve orchestrator`.',
      });
    case 'timeout':
      throw new MeshError('timeout', `No orchestrator answered ${verb} within ${formatDuration(timeoutMs)}.`, {
        nextStep: "Try again. If it lasts, one may be frozen: check each orchestrator's process.",
      });
    case 'disconnected':
      throw new MeshError('no_server', `Lost the NATS server while waiting for ${verb}.`, { nextStep: 'cpr doctor' });
    case 'refused':
      throw new MeshError('forbidden', `The NATS server does not let ${sender} call ${verb}.`, {
        nextStep: REFUSAL_ADVICE,
      });
    case 'reply': {
      const reply = parseJson(outcome.text);
      if (!isRecord(reply) || !isRecord(reply.ok ? reply.result : reply.error))
        throw new MeshError('foreign_reply', `The answer to ${verb} is not an orchestrator's.`);
      const known = reply as CallReply<Name>;
      if (known.ok) return known.result;
      throw MeshError.fromBody(known.error);
    }
  }
}
