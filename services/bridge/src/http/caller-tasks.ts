import {
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import {
  isAtRest,
  isFinal,
  TASK_LIMITS,
  taskDraftSchema,
  taskIdSchema,
  type CallInput,
  type CallResult,
  type Task,
} from '@agent-cpr/calls';
import { sleep } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { Door } from './door.ts';
import type { Draft } from './draft.ts';
import { CODES, rpcError } from './errors.ts';
import { HTTP_LIMITS } from './limits.ts';
import { firstIssue } from './params.ts';
import { idWithin, isSpent, marked } from './resends.ts';

const RETRY_MS = 500;
const isMissing = (error: unknown): boolean => error instanceof MeshError && error.code === 'not_found';

/** One caller's tasks, which the orchestrator keeps. Whatever goes wrong leaves as an A2A error. */
export class CallerTasks {
  readonly caller: string;
  readonly #door: Door;
  /** Ends all waiting, and never a task. */
  readonly #signal: AbortSignal;

  constructor(door: Door, caller: string, signal: AbortSignal) {
    this.caller = caller;
    this.#door = door;
    this.#signal = signal;
  }

  async find(task: string): Promise<Task | undefined> {
    if (!taskIdSchema.safeParse(task).success) return undefined;
    return this.#door
      .call('get-task', { task, caller: this.caller })
      .catch((error: unknown) => (isMissing(error) ? undefined : this.#fail(error)));
  }

  async get(id: string): Promise<Task> {
    const task = await this.find(id);
    if (!task) throw new TaskNotFoundError();
    return task;
  }

  async send(draft: Draft): Promise<Task> {
    if (draft.task !== undefined) {
      const task = await this.get(draft.task);
      const next = { ...draft, id: idWithin(task, draft) };
      checkGoesOn(task, next);
      return this.#store(next);
    }
    let task = await this.#store(draft);
    for (let uses = 1; isSpent(task) && uses < HTTP_LIMITS.usesOfMessageId; uses += 1)
      task = await this.#store({ ...draft, id: marked(draft.id, task.task) });
    return task;
  }

  async #store(draft: Draft): Promise<Task> {
    const params = { ...draft, to: this.#door.name };
    const { error } = taskDraftSchema.safeParse(params);
    if (error) throw new RequestMalformedError(firstIssue(error));
    return this.#door.call('send-task', { ...params, caller: this.caller }).catch(this.#fail);
  }

  async cancel({ task, state }: Task): Promise<Task> {
    if (isFinal(state)) throw new TaskNotCancelableError('The task has ended.');
    const ended = await this.#door.call('cancel-task', { task, caller: this.caller }).catch(this.#fail);
    if (ended.state !== 'canceled') throw new TaskNotCancelableError('The task has ended.');
    return ended;
  }

  list(filter: Omit<CallInput<'list-tasks'>, 'caller' | 'party'>): Promise<CallResult<'list-tasks'>> {
    return this.#door.call('list-tasks', { ...filter, caller: this.caller }).catch(this.#fail);
  }

  /** The task once it is at rest, or as it stands when the time is up. */
  async settle(task: Task, waitMs: number): Promise<Task> {
    const untilMs = performance.now() + waitMs;
    let latest = task;
    while (!isAtRest(latest.state) && !this.#signal.aborted && performance.now() < untilMs)
      latest = await this.#poll(latest, { wait_ms: Math.min(TASK_LIMITS.waitMs, untilMs - performance.now()) });
    return latest;
  }

  /** Each change, with what went before, until the task has ended or asks a new question. */
  async *changes(task: Task): AsyncGenerator<[before: Task, after: Task]> {
    let before = task;
    while (!isFinal(before.state) && !this.#signal.aborted) {
      const after = await this.#poll(before, { wait_ms: TASK_LIMITS.waitMs, after_version: before.version });
      if (hasMoved(before, after)) {
        yield [before, after];
        if (isAtRest(after.state)) return;
      }
      before = after;
    }
  }

  /** A wait outlasts a restart of the server or the orchestrator. */
  async #poll(known: Task, wait: { wait_ms: number; after_version?: number }): Promise<Task> {
    const wait_ms = Math.max(0, Math.ceil(wait.wait_ms));
    try {
      return await this.#door.call('get-task', { ...wait, wait_ms, task: known.task, caller: this.caller });
    } catch (error) {
      if (isMissing(error)) throw new TaskNotFoundError();
      return sleep(RETRY_MS, known);
    }
  }

  readonly #fail = (error: unknown): never => {
    if (isMissing(error)) throw new TaskNotFoundError();
    if (error instanceof MeshError && error.code === 'bad_request') throw new RequestMalformedError(error.message);
    if (error instanceof MeshError && ['limit_reached', 'busy'].includes(error.code))
      throw rpcError(CODES.refused, error.message);
    // How the mesh is laid out, and what ails it, is the owner's business.
    this.#door.log.warn({ err: error }, 'Could not serve a caller of the endpoint');
    throw rpcError(CODES.internal, 'The agent cannot be reached just now. Send the same request again later.');
  };
}

function hasMoved(before: Task, after: Task): boolean {
  return after.state !== before.state || after.messages.length !== before.messages.length;
}

function checkGoesOn(task: Task, draft: Draft): void {
  if (draft.context !== undefined && draft.context !== task.context)
    throw new RequestMalformedError('The contextId is not that of the task.');
  const isResend = task.messages.some(({ id, role }) => role === 'user' && id === draft.id);
  if (!isResend && task.state !== 'input-required')
    throw new UnsupportedOperationError(`The task is ${task.state}, and takes a message only when it asks for input.`);
}
