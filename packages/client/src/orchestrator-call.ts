import { exchange, newInbox, type Exchange, type NatsConnection } from '@agent-cpr/bus';
import type { CallInput, CallResult, Verb } from '@agent-cpr/calls';
import {
  EXIT,
  exitStatusOf,
  formatDuration,
  isRecord,
  MeshError,
  parseJson,
  subjects,
  timerDelay,
} from '@agent-cpr/protocol';
import { codedError } from './reply.ts';

const USUAL_WAIT_MS = 15_000;
const TICKET = /^[\w-]{1,64}$/;

export const REFUSAL_ADVICE =
  "Use the operator's key, or check this identity's roles. After an upgrade, run `cpr init --update-permissions` on each server's host.";

/** Whether the mesh was away or too busy, so that the same call may work later. */
export function isOutage(error: unknown): error is MeshError {
  return error instanceof MeshError && (error.code === 'busy' || exitStatusOf(error.code) === EXIT.unreachable);
}

/** One call to any orchestrator, tried once. Returns its result, or throws a MeshError. */
export async function callOrchestrator<Name extends Verb>(
  connection: NatsConnection,
  sender: string,
  verb: Name,
  params: CallInput<Name>,
  timeoutMs: number = USUAL_WAIT_MS,
): Promise<CallResult<Name>> {
  // Imported up front, the schemas of every call would be built for each `cpr ping`.
  const { isChange, jobSubjects, ticketInbox } = await import('@agent-cpr/calls');
  const untilMs = performance.now() + timeoutMs;
  // A fresh inbox each time: a responder may write to any inbox whose name it has learnt.
  const ask = (name: Verb, body: unknown, inbox: string = subjects.inbox(sender)): Promise<Exchange> =>
    exchange(
      connection,
      jobSubjects.call(name, sender),
      newInbox(inbox),
      body,
      Math.max(1, Math.ceil(untilMs - performance.now())),
    );
  if (!isChange(verb)) return resultOf(await ask(verb, params), sender, verb, timeoutMs);

  // The first orchestrator to offer a ticket is awake, and will make the change only while this caller waits.
  const offer = await ask('status', { ticket_ms: Math.ceil(timerDelay(timeoutMs)) });
  const { result, error } = bodyOf(offer);
  if (offer.kind === 'timeout' || offer.kind === 'disconnected' || (isRecord(error) && error.code === 'busy'))
    return resultOf(offer, sender, verb, timeoutMs);
  // An older orchestrator gives none.
  const ticket = isRecord(result) && typeof result.ticket === 'string' && TICKET.test(result.ticket) && result.ticket;
  return resultOf(await ask(verb, params, ticket ? ticketInbox(sender, ticket) : undefined), sender, verb, timeoutMs);
}

function bodyOf(outcome: Exchange): Record<string, unknown> {
  const reply = outcome.kind === 'reply' && parseJson(outcome.text);
  return isRecord(reply) ? reply : {};
}

function resultOf<Name extends Verb>(
  outcome: Exchange,
  sender: string,
  verb: Name,
  timeoutMs: number,
): CallResult<Name> {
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
      const { ok, result, error } = bodyOf(outcome);
      if (ok && isRecord(result)) return result as CallResult<Name>;
      throw (
        refusalOf(error) ??
        new MeshError('foreign_reply', `The answer to ${verb} is not an orchestrator's.`, {
          nextStep: 'Check which program answers on mesh.call.>.',
        })
      );
    }
  }
}

/** A newer orchestrator may use a code that this version lacks. */
function refusalOf(error: unknown): MeshError | undefined {
  if (!isRecord(error)) return undefined;
  const body = { message: 'The orchestrator refused the call.', ...error };
  return codedError(body) ?? codedError({ ...body, code: 'failed' });
}
