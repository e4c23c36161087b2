import { isAtRest, type Task } from '@agent-cpr/calls';
import { isOutage, type Line } from './line.ts';
import type { TaskWaitOptions } from './types.ts';

/** Short, since a caller that has been killed counts as waiting until its poll ends, and is sent no late answer. */
const HOLD_MS = 2000;

/** Long polls until the task is at rest. When the time is up, in an outage too, it is returned as last seen. */
export async function waitForTask(line: Line, first: Task, untilMs: number, options: TaskWaitOptions): Promise<Task> {
  const { signal } = options;
  const leftMs = (): number => Math.max(0, Math.ceil(untilMs - performance.now()));
  const holdMs = (): number => Math.min(leftMs(), HOLD_MS);
  let task = first;
  options.onTask?.(task);
  while (!isAtRest(task.state) && leftMs() > 0 && !signal?.aborted) {
    const params = { task: task.task, after_version: options.onTask && task.version };
    const poll = line.call('get-task', params, { forMs: leftMs(), holdMs, signal }).catch((error: unknown) => {
      if (isOutage(error)) return undefined;
      throw error;
    });
    const latest = await unlessAborted(poll, signal);
    if (!latest) break;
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
