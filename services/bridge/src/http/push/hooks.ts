import { PushNotificationNotSupportedError, RequestMalformedError, TaskNotFoundError } from '@a2a-js/sdk/errors';
import type { Task } from '@agent-cpr/calls';
import type { CallerTasks } from '../caller-tasks.ts';
import type { Door } from '../door.ts';
import type { Draft } from '../draft.ts';
import { CODES, rpcError } from '../errors.ts';
import { HTTP_LIMITS } from '../limits.ts';
import { allowedAddresses } from './allowed.ts';
import type { Hook, HookDraft, HookStore } from './store.ts';

export const standingOf = ({ state, messages }: Task): Hook['told'] => ({
  state,
  messages: messages.length,
  at: new Date().toISOString(),
});

/** The methods on push configs. Each first gets the task as the caller, so another's is not found. */
export class PushHooks {
  readonly #door: Door;
  readonly #store: HookStore;

  constructor(door: Door, store: HookStore) {
    this.#door = door;
    this.#store = store;
  }

  /** Sends a message that may come with a config. If that is refused, nothing is sent. */
  async send(tasks: CallerTasks, draft: Draft, hook: HookDraft | undefined): Promise<Task> {
    if (!hook) return tasks.send(draft);
    await this.#check(tasks, hook, draft.task);
    const task = await tasks.send(draft);
    // The turn may be over already, and its end must still be told.
    await this.#keep(tasks, task.task, { ...hook, told: { ...standingOf(task), state: 'submitted' } });
    return task;
  }

  async add(tasks: CallerTasks, taskId: string, hook: HookDraft): Promise<Hook> {
    const task = await this.#taskOf(tasks, taskId);
    await this.#check(tasks, hook, taskId);
    return this.#keep(tasks, taskId, { ...hook, told: standingOf(task) });
  }

  async list(tasks: CallerTasks, taskId: string): Promise<Hook[]> {
    await this.#taskOf(tasks, taskId);
    return this.#store.records.get(taskId)?.hooks ?? [];
  }

  /** Without an id, the first. */
  async get(tasks: CallerTasks, taskId: string, id: string): Promise<Hook> {
    const hook = (await this.list(tasks, taskId)).find((known) => !id || known.id === id);
    if (!hook) throw new TaskNotFoundError('The task has no such push config.');
    return hook;
  }

  async remove(tasks: CallerTasks, taskId: string, id: string): Promise<void> {
    await this.#taskOf(tasks, taskId);
    await this.#change(tasks, taskId, (hooks) => hooks.filter((hook) => hook.id !== id));
  }

  #checkIsOn(): void {
    if (this.#door.settings.push_allow.length === 0) throw new PushNotificationNotSupportedError();
  }

  #taskOf(tasks: CallerTasks, taskId: string): Promise<Task> {
    this.#checkIsOn();
    return tasks.get(taskId);
  }

  async #check({ caller }: CallerTasks, { url }: HookDraft, taskId: string | undefined): Promise<void> {
    this.#checkIsOn();
    const others = [...this.#store.records].filter(([task, record]) => record.caller === caller && task !== taskId);
    if (others.length >= HTTP_LIMITS.pushTasksPerCaller) throw rpcError(CODES.refused, 'Too many push configs.');
    // One answer for every cause, or a caller could map the names and addresses that this host can see.
    await allowedAddresses(url, { allow: this.#door.settings.push_allow }).catch(() => {
      throw new RequestMalformedError("The agent's owner does not allow push notifications to that URL.");
    });
  }

  /** A config with no id takes the task's, so a resend replaces it. */
  async #keep(tasks: CallerTasks, taskId: string, given: Hook): Promise<Hook> {
    const hook = { ...given, id: given.id || taskId };
    await this.#change(tasks, taskId, (hooks) => {
      const others = hooks.filter(({ id }) => id !== hook.id);
      if (others.length < HTTP_LIMITS.pushConfigsPerTask) return [...others, hook];
      throw new RequestMalformedError(`A task can have ${HTTP_LIMITS.pushConfigsPerTask} push configs at most.`);
    });
    return hook;
  }

  async #change({ caller }: CallerTasks, taskId: string, edit: (hooks: Hook[]) => Hook[]): Promise<void> {
    if (!(await this.#store.change(taskId, caller, edit)))
      throw rpcError(CODES.internal, 'The push config could not be saved. Send the same request again later.');
  }
}
