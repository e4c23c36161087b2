import type { TurnResult } from '@agent-cpr/calls';
import { sweepMarked } from '@agent-cpr/proc';
import type { Bridge } from './bridge.ts';

/** Ends whatever an earlier bridge left running, and gives the claim that is still to be handed in, if any. */
export async function closeInterrupted(bridge: Bridge): Promise<{ token: string; result?: TurnResult } | undefined> {
  const { journal, audit, service } = bridge;
  const { leftover } = journal;
  if (leftover.kind === 'closed') return undefined;
  if (leftover.kind === 'claim') return { token: leftover.token };
  if (leftover.kind === 'result') return { token: leftover.result.token, result: leftover.result };

  const { task, token } = leftover;
  if (!(await sweepMarked(token))) service.log.error({ task }, 'Some processes of an earlier turn could not be ended.');
  audit.record('interrupted', { task, state: 'failed' });
  const reason = 'The bridge died during the turn: outcome unknown. The message is not tried again.';
  return { token, result: { task, token, state: 'failed', reason } };
}
