import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { commands, MeshError, messageOf, UNPROVEN } from '@agent-cpr/protocol';
import type { CallOptions, Client } from '../client.ts';
import { parseReply, readReply } from '../reply.ts';
import type { Via } from '../routes.ts';
import { decide } from './decide.ts';
import { describe } from './describe.ts';
import { learn, type Answer } from './learn.ts';
import type { Ending, Knowledge, RecoverOptions, Recovery, RecoveryStep, Request } from './types.ts';

const POLL_MS = 1000;

export interface Reach {
  callRaw: Client['callRaw'];
  routes: Via[];
  /** The name that requests over NATS prove, if any. */
  sender: string | undefined;
}

/** Carries out each move that `decide` asks for. Throws only for wrong usage, or when `signal` aborts. */
export async function recover(reach: Reach, agent: string, options: RecoverOptions): Promise<Recovery> {
  const { confirm, session: namedSession, timeoutMs, signal, onStep } = options;
  const waitMaxMs = timeoutMs ?? commands['restart-gateway'].timeoutMs;
  const start = { routes: reach.routes, givenUp: [], isReached: false, waitedMs: 0 };
  let known: Knowledge = { ...start, agent, confirm: confirm === true, namedSession, waitMaxMs };
  const steps: RecoveryStep[] = [];
  const tell = (step: RecoveryStep): void => {
    steps.push(step);
    onStep?.(step);
  };
  // The daemon knows a retry by its id and its sender, so both stay the same on every route.
  const tickets = new Map<string, Pick<CallOptions, 'id' | 'sender'>>();
  for (;;) {
    signal?.throwIfAborted();
    const move = decide(known);
    if (move.do === 'end') return conclude(known, move, steps);
    const [via = 'nats'] = known.routes;
    if (move.do === 'wait') {
      if (steps.at(-1)?.step !== 'wait')
        tell({ step: 'wait', via, outcome: 'started', summary: move.why, evidence: [] });
      await sleep(POLL_MS, undefined, { signal });
      known = { ...known, waitedMs: known.waitedMs + POLL_MS, seen: undefined };
      continue;
    }
    if ('why' in move) {
      const sender = via === 'nats' ? (reach.sender ?? UNPROVEN) : undefined;
      const ticket = tickets.get(move.do) ?? { id: randomUUID(), sender };
      tickets.set(move.do, ticket);
      const [what, evidence] = 'session' in move ? [`removing ${move.session}`, move.evidence] : ['restarting', []];
      tell({
        step: move.do,
        via,
        outcome: 'started',
        summary: `${what}, because ${move.why}`,
        evidence,
        id: ticket.id,
      });
    }
    const ticket = tickets.get(move.do);
    const answer = await ask(reach, agent, move, { ...ticket, via, timeoutMs });
    known = learn(known, move, answer);
    const isStillWaiting = steps.at(-1)?.step === 'wait' && decide(known).do === 'wait';
    if (!isStillWaiting) tell({ step: move.do, via, ...describe(move.do, answer), id: ticket?.id });
  }
}

function paramsOf(request: Request): Record<string, unknown> {
  if (request.do === 'kill-session') return { session_id: request.session };
  return request.do === 'restart-gateway' ? { confirm: true } : {};
}

async function ask({ callRaw }: Reach, agent: string, request: Request, options: CallOptions): Promise<Answer> {
  let text: string;
  try {
    text = await callRaw(agent, request.do, paramsOf(request), options);
  } catch (error) {
    if (error instanceof MeshError && error.code === 'usage') throw error;
    const body = error instanceof MeshError ? error.toBody() : { code: 'failed' as const, message: messageOf(error) };
    return { kind: 'no_reply', error: body };
  }
  try {
    return readReply(request.do, parseReply(agent, text));
  } catch (error) {
    if (error instanceof MeshError) return { kind: 'error', error };
    throw error;
  }
}

function conclude(
  { agent, seen, routes }: Knowledge,
  { verdict, message, nextStep }: Ending,
  steps: RecoveryStep[],
): Recovery {
  const state = seen && 'state' in seen ? seen.state : null;
  const ok = verdict === 'healthy' || verdict === 'recovered';
  return { ok, agent, verdict, state, via: routes[0] ?? null, message, next_step: nextStep, steps };
}
