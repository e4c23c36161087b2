import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { TASK_STATES } from '@agent-cpr/calls';
import { makePrivateFolder, RecordFile } from '@agent-cpr/files';
import type { Logger } from '@agent-cpr/runtime';
import * as z from 'zod';
import { DIALECTS } from '../envelope.ts';

const hookSchema = z.object({
  id: z.string(),
  url: z.string(),
  token: z.string(),
  scheme: z.string().optional(),
  credentials: z.string().optional(),
  dialect: z.enum(DIALECTS),
  /** How the task stood when this hook was last told. Whatever is newer is a pending delivery. */
  told: z.object({ state: z.enum(TASK_STATES), messages: z.number(), at: z.string() }),
});
const recordSchema = z.object({ caller: z.string(), hooks: z.array(hookSchema) });

export type Hook = z.infer<typeof hookSchema>;
export type HookDraft = Omit<Hook, 'told'>;
export type HookRecord = z.infer<typeof recordSchema>;

/** The push configs, in one private file for each task. They hold credentials, so they never go to the mesh. */
export class HookStore {
  readonly #records = new Map<string, HookRecord>();
  readonly #folder: string;
  readonly #log: Logger;
  #lastChange: Promise<unknown> = Promise.resolve();

  private constructor(folder: string, log: Logger) {
    this.#folder = folder;
    this.#log = log;
  }

  static async open(bridgeFolder: string, log: Logger): Promise<HookStore> {
    const store = new HookStore(join(bridgeFolder, 'push'), log);
    await makePrivateFolder(store.#folder);
    for (const name of await readdir(store.#folder)) {
      const task = /^([\w-]+)\.json$/.exec(name)?.[1];
      if (task === undefined) continue;
      const file = store.#file(task);
      const record = await file.read();
      if (record) store.#records.set(task, record);
      else log.warn(file.problem);
    }
    return store;
  }

  get records(): ReadonlyMap<string, HookRecord> {
    return this.#records;
  }

  /** Changes run one at a time. Returns whether the disk has it. */
  change(task: string, caller: string, edit: (hooks: Hook[]) => Hook[]): Promise<boolean> {
    const change = this.#lastChange.then(async () => {
      const hooks = edit(this.#records.get(task)?.hooks ?? []);
      const record = hooks.length > 0 ? { caller, hooks } : undefined;
      if (record) this.#records.set(task, record);
      else this.#records.delete(task);
      const file = this.#file(task);
      const isSaved = await file.write(record);
      if (!isSaved) this.#log.error(file.problem);
      return isSaved;
    });
    this.#lastChange = change.catch(() => undefined);
    return change;
  }

  #file(task: string): RecordFile<HookRecord> {
    return new RecordFile(join(this.#folder, `${task}.json`), recordSchema);
  }
}
