import { isAtRest, isFinal, TASK_LIMITS } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import { CallStore, type Call } from './call-store.ts';
import { openDesk, type Desk } from './desk.ts';
import { refresh, settle } from './follow.ts';
import type { AskMesh } from './mesh-link.ts';

/** The plugin allows 20 requests a minute, and a sender needs some of them. */
const POLLS_PER_PEER = 2;
const CALLER = 'remote-answers';

export const LATE_ANSWERS_EVERY_MS = 15_000;

/**
 * One round for a bridge: fetches what remote peers have answered since their callers stopped waiting, and hands
 * its agent those that are the agent's. `round` counts up, so that each of a peer's tasks gets its turn.
 */
export async function collectLateAnswers(
  config: Config,
  askMesh: AskMesh,
  round: number,
  nowMs: number,
): Promise<void> {
  const due = (await new CallStore(config).list('due')).filter((call) => call.waiting_until_ms < nowMs);
  if (due.length === 0) return;
  const desk = await openDesk(config, config.name, askMesh);
  const chosen = [...new Set(due.map(({ url }) => url))].flatMap((url) => {
    const calls = due.filter((call) => call.url === url);
    return takenInRound(calls, round);
  });
  const outcomes = await Promise.allSettled(chosen.map(({ task }) => collect(desk, task)));
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (failure) throw failure.reason;
}

/** Of one peer's calls, all that have ended, which cost no request, and the next few that are open. */
function takenInRound(calls: Call[], round: number): Call[] {
  const open = calls.filter(({ state }) => !isFinal(state));
  const start = (round * POLLS_PER_PEER) % Math.max(open.length, 1);
  const skipped = [...open.slice(start), ...open.slice(0, start)].slice(POLLS_PER_PEER);
  return calls.filter((call) => !skipped.includes(call));
}

async function collect(desk: Desk, id: string): Promise<void> {
  const call = await refresh(desk, id);
  if (!isAtRest(call.state)) return;
  if (call.sender !== desk.sender) return desk.store.setDue(id, false);
  if (!call.is_seen && call.expected_action !== 'acknowledge')
    await desk.askMesh('send-task', {
      caller: CALLER,
      to: desk.sender,
      // The same id after a crash, so that the agent gets one turn.
      id: `${id}-${call.turn}-${call.state}`,
      context: call.context,
      text: notice(call).slice(0, TASK_LIMITS.textChars),
      intent: 'notification',
      expected_action: 'acknowledge',
      reply_to_task_id: id,
    });
  await settle(desk, call, { isSeen: true });
}

function notice({ peer, task, state, answer, reason }: Call): string {
  const outcome = state === 'completed' || state === 'input-required' ? answer : reason;
  return `Your earlier message to the remote peer ${peer}, task ${task}, is now ${state}.\n\n${outcome ?? ''}`;
}
