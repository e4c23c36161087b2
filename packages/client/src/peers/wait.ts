import { isAtRest, type CallResult, type Task } from '@agent-cpr/calls';
import { isOutage } from '../orchestrator-call.ts';
import type { Line } from './line.ts';
import type { TaskWaitOptions } from './types.ts';

/** Short, so that a poll which a failover has lost is soon made again. */
const HOLD_MS = 2000;
const CONFIRM_MS = 1000;

/** Tells the orchestrator that the answer has arrived. If that fails, the answer also comes late, as a message. */
export async function confirmed(line: Line, { is_owed, ...task }: CallResult<'get-task'>): Promise<Task> {
  if (is_owed) await line.call('get-task', { task: task.task }, { forMs: CONFIRM_MS }).catch(() => undefined);
  return task;
}

/** Long polls until the task is at rest. When the time is up, in an outage too, it is returned as last seen. */
export async function waitForTask(line: Line, first: Task, untilMs: number, options: TaskWaitOptions): Promise<Task> {
  const { signal } = options;
  const leftMs = (): number => Math.max(0, Math.ceil(untilMs - performance.now()));
  const holdMs = (): number => Math.min(leftMs(), HOLD_MS);
  let task = first;
  options.onTask?.(task);
  while (!isAtRest(task.state) && leftMs() > 0 && !signal?.aborted) {
    const params = { task: task.task, will_confirm: true, after_version: options.onTask && task.version };
    const poll = line.call('get-task', params, { forMs: leftMs(), holdMs, signal }).catch((error: unknown) => {
      if (isOutage(error)) return undefined;
      throw error;
    });
    const polled = await unlessAborted(poll, signal);
    if (!polled) break;
    const latest = await confirmed(line, polled);
    if (latest.version !== task.version) options.onTask?.(latest);
    task = latest;
  }
  return task;
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T | undefined> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const leave = (): void => resolve(undefined);
    signal.addEventListener('abort', leave);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', leave));
  });
}
