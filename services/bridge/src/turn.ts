import type { Task, TurnResult } from '@agent-cpr/calls';
import { framePeerTurn, PRIVACY_WARNING, screenTask } from '@agent-cpr/peers';
import { formatDuration, messageOf, timerDelay } from '@agent-cpr/protocol';
import type { Outcome, Turn } from './backend.ts';
import type { Bridge, Claim } from './bridge.ts';
import { release, type Release } from './guards.ts';

/** Takes one message through the guards, the agent and the guards again. It does not throw. */
export async function takeTurn(bridge: Bridge, claim: Claim, task: Task): Promise<TurnResult> {
  const { settings, audit, service } = bridge;
  const startedMs = performance.now();
  const text = task.messages.findLast(({ role }) => role === 'user')?.text ?? '';
  const ids = { task: task.task, token: claim.token };
  const refusal = `${task.to} takes no messages from ${task.from}. Its owner can add that name to bridge.accept.`;
  const result: TurnResult = isAccepted(settings.accept, task)
    ? await answer(bridge, claim, task, text).catch((error: unknown) => {
        service.log.error({ task: task.task }, `The turn failed: ${messageOf(error)}`);
        return { ...ids, state: 'failed', reason: "The turn failed. The log of the agent's bridge has the cause." };
      })
    : { ...ids, state: 'rejected', reason: refusal };
  if (result.state !== 'not_started')
    audit.record('message', {
      task: task.task,
      from: task.from,
      kind: task.kind,
      intent: task.intent,
      hops: task.hops,
      expected_action: task.expected_action,
      state: result.state,
      flags: result.flags,
      chars_in: text.length,
      chars_out: result.answer?.length ?? 0,
      took_ms: Math.round(performance.now() - startedMs),
    });
  return result;
}

/** The endpoint has checked its own callers, and a late answer was asked for. */
function isAccepted(accept: string[] | undefined, { from, kind }: Task): boolean {
  return accept === undefined || kind === 'answer' || from.startsWith('http:') || accept.includes(from);
}

async function answer(bridge: Bridge, claim: Claim, task: Task, text: string): Promise<TurnResult> {
  const { backend, guards, service } = bridge;
  const { token, signal } = claim;
  const flags = screenTask(task);
  const turn: Turn = { task, token, text, prompt: framePeerTurn(task, flags), warning: PRIVACY_WARNING, flags, signal };
  const outcome = await runInTime(bridge, claim, turn);

  // An answer that was whole before the stop took hold is kept.
  const stop = ['completed', 'input-required', 'not_started'].includes(outcome.state) ? undefined : claim.stopped;
  const released: Release = stop ? { outcome: stop, flags: [] } : await release(guards, task, outcome);
  if (released.withheld) service.log.warn({ task: task.task }, `The answer was withheld. ${released.withheld}`);
  const allFlags = [...new Set([...flags, ...released.flags])];
  const result = { ...released.outcome, task: task.task, token, flags: allFlags.length > 0 ? allFlags : undefined };
  if (result.state !== 'not_started')
    void backend
      .show?.({ turn, outcome, result })
      .catch((error: unknown) => service.log.warn(`The exchange was not shown to the owner. ${messageOf(error)}`));
  return result;
}

async function runInTime({ backend, settings }: Bridge, claim: Claim, turn: Turn): Promise<Outcome> {
  const { turn_timeout } = settings;
  const giveUp = (): void => claim.stop('failed', `The turn did not end within ${formatDuration(turn_timeout)}.`);
  const timer = setTimeout(giveUp, timerDelay(turn_timeout));
  try {
    return await backend.run(turn);
  } catch (error) {
    if (claim.stopped) return claim.stopped;
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
