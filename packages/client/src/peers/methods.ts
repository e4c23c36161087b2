import type { Task } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import { isOutage } from '../orchestrator-call.ts';
import type { Router } from '../router.ts';
import { draftOf, requireTaskId, type Draft } from './draft.ts';
import { Line, PATIENCE_MS, type Persistence } from './line.ts';
import type { PeerCallOptions, Peers } from './types.ts';
import { confirmed, waitForTask } from './wait.ts';

const ASK_WAIT_MS = 120_000;
/** A quick answer takes one call, and after a slow one's first second the caller holds the task's id. */
const FIRST_HOLD_MS = 1000;

const persistence = ({ timeoutMs }: PeerCallOptions = {}): Persistence => ({ forMs: timeoutMs });

export function createPeers(router: Router): Peers {
  const line = new Line(router);
  return {
    async ask(agent, text, options = {}) {
      const { waitMs = ASK_WAIT_MS, timeoutMs = Math.max(waitMs, PATIENCE_MS), signal } = options;
      const untilMs = endOf(waitMs);
      const holdMs = (): number => Math.max(0, Math.min(Math.ceil(untilMs - performance.now()), FIRST_HOLD_MS));
      const draft = { ...draftOf(agent, text, options), will_confirm: true };
      const task = await confirmed(line, await send(line, draft, { forMs: timeoutMs, holdMs, signal }));
      return waitForTask(line, task, untilMs, options);
    },
    tell(agent, text, options = {}) {
      const { intent = 'notification', expectedAction = 'acknowledge' } = options;
      return send(line, draftOf(agent, text, { ...options, intent, expectedAction }), persistence(options));
    },
    async task(id, options = {}) {
      const untilMs = endOf(options.waitMs ?? 0);
      const task = await line.call('get-task', { task: requireTaskId(id) }, persistence(options));
      return waitForTask(line, task, untilMs, options);
    },
    cancel: (id, options) => line.call('cancel-task', { task: requireTaskId(id) }, persistence(options)),
    list: async (options) => (await line.call('peers', {}, persistence(options))).peers,
    tasks: (filter = {}, options) => line.call('list-tasks', filter, persistence(options)),
    conversations: async (options) => (await line.call('list-conversations', {}, persistence(options))).conversations,
    record: (tasks, options) => line.call('record-tasks', { tasks }, persistence(options)),
  };
}

function endOf(waitMs: number): number {
  if (!(waitMs >= 0)) throw new MeshError('usage', 'waitMs must be 0 or more.');
  return performance.now() + waitMs;
}

async function send(line: Line, draft: Draft, persist: Persistence): Promise<Task> {
  try {
    return await line.call('send-task', draft, persist);
  } catch (error) {
    if (!isOutage(error)) throw error;
    const message = `${error.message} The message is not known to be stored. To send it again without a second turn, give it the id ${draft.id} (--id).`;
    throw new MeshError(error.code, message, { nextStep: error.nextStep, cause: error });
  }
}
