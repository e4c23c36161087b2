import { setMaxListeners } from 'node:events';
import { isFinal, type Task } from '@agent-cpr/calls';
import { guardedRequest } from '@agent-cpr/peers';
import { sleep } from '@agent-cpr/proc';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { Callers } from '../callers.ts';
import type { Door } from '../door.ts';
import { redacted } from '../views.ts';
import { allowedAddresses } from './allowed.ts';
import { standingOf } from './hooks.ts';
import { notification } from './notification.ts';
import type { Hook, HookRecord, HookStore } from './store.ts';

const ROUND_GAP_MS = 500;
const LOOK_GAP_MS = 20;
const RETRY_GAPS_MS = [1000, 5000, 30_000, 120_000, 600_000];
const KEPT_AFTER_END_MS = 3_600_000;
const DELIVERIES_PER_CALLER = 32;

/** Looks at the tasks that have push configs, and tells each config of what has changed, in order. */
export class Courier {
  readonly #door: Door;
  readonly #store: HookStore;
  readonly #callers: Callers;
  readonly #stopping = new AbortController();
  readonly #underWay = new Map<string, { caller: string; done: Promise<void> }>();

  constructor(door: Door, store: HookStore, callers: Callers) {
    this.#door = door;
    this.#store = store;
    this.#callers = callers;
    setMaxListeners(0, this.#stopping.signal);
  }

  async run(): Promise<void> {
    while (await this.#pause(ROUND_GAP_MS))
      for (const [taskId, record] of [...this.#store.records]) await this.#visit(taskId, record);
    await Promise.all([...this.#underWay.values()].map(({ done }) => done));
  }

  stop(): void {
    this.#stopping.abort();
  }

  /** False once it is stopping. */
  #pause(ms: number): Promise<boolean> {
    return sleep(ms, true, { signal: this.#stopping.signal }).catch(() => false);
  }

  async #visit(taskId: string, { caller, hooks }: HookRecord): Promise<void> {
    const forget = async (): Promise<void> => {
      await this.#store.change(taskId, caller, () => []);
    };
    const isStale = hooks.every(
      ({ told }) => isFinal(told.state) && Date.now() - Date.parse(told.at) > KEPT_AFTER_END_MS,
    );
    if (isStale || !this.#callers.has(caller)) return forget();
    if (hooks.every(({ told }) => isFinal(told.state)) || !(await this.#pause(LOOK_GAP_MS))) return;
    try {
      const task = await this.#door.call('get-task', { task: taskId, caller });
      for (const hook of this.#store.records.get(taskId)?.hooks ?? []) this.#start(caller, task, hook);
    } catch (error) {
      // Any other failure is the mesh's, and the next round tries again.
      if (error instanceof MeshError && error.code === 'not_found') await forget();
    }
  }

  #start(caller: string, task: Task, hook: Hook): void {
    const key = `${task.task} ${hook.id}`;
    const isTold = hook.told.state === task.state && hook.told.messages === task.messages.length;
    const open = [...this.#underWay.values()].filter((delivery) => delivery.caller === caller).length;
    if (isTold || isFinal(hook.told.state) || this.#underWay.has(key) || open >= DELIVERIES_PER_CALLER) return;
    const done = this.#deliver(caller, task, hook).finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, { caller, done });
  }

  async #deliver(caller: string, task: Task, hook: Hook): Promise<void> {
    let problem = await this.#post(caller, task, hook);
    for (const gapMs of RETRY_GAPS_MS) {
      if (!problem) break;
      const isWanted = (await this.#pause(gapMs)) && this.#store.records.get(task.task)?.hooks.includes(hook);
      if (!isWanted) return;
      problem = await this.#post(caller, task, hook);
    }
    const facts = { caller, task: task.task, state: task.state, host: new URL(hook.url).host, problem };
    this.#door.audit.record(problem ? 'push_failed' : 'push_delivered', facts);
    await this.#store.change(task.task, caller, (hooks) =>
      hooks.map((known) => (known === hook ? { ...hook, told: standingOf(task) } : known)),
    );
  }

  /** What went wrong, or undefined. */
  async #post(caller: string, task: Task, hook: Hook): Promise<string | undefined> {
    const check = { allow: this.#door.settings.push_allow, signal: this.#stopping.signal };
    try {
      const addresses = await allowedAddresses(hook.url, check);
      const signing = { key: this.#callers.signingKey(caller), nowMs: Date.now() };
      const { status } = await guardedRequest({
        ...check,
        ...notification(redacted(task, this.#door.guards.redactor), hook, signing),
        url: hook.url,
        resolve: addresses && (() => Promise.resolve(addresses)),
        bytesMax: 0,
      });
      return status >= 200 && status < 300 ? undefined : `HTTP ${status}`;
    } catch (error) {
      return messageOf(error);
    }
  }
}
