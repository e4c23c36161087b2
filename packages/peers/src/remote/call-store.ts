import { randomBytes } from 'node:crypto';
import { readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isFinal, taskSchema } from '@agent-cpr/calls';
import { agentStateFolder, type Config } from '@agent-cpr/config';
import { isMissing, makePrivateFolder, RecordFile, statIfPresent } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';
import { isRemoteTask } from './types.ts';

const CALLS_KEPT = 1000;

const callSchema = taskSchema
  .pick({
    task: true,
    context: true,
    state: true,
    intent: true,
    expected_action: true,
    reply_to_task_id: true,
    messages: true,
    answer: true,
    reason: true,
    created_at: true,
    updated_at: true,
  })
  .extend({
    sender: z.string(),
    peer: z.string(),
    url: z.string(),
    route: z.object({ dialect: z.enum(['legacy', '0.3', '1.0']), endpoint: z.string(), tenant: z.string().optional() }),
    flags: z.array(z.string()),
    /** How many messages its thread has had from us. */
    turn: z.number(),
    /** The peer's names for the task, its thread and its latest question. */
    theirs: z.object({ id: z.string(), context: z.string(), question: z.string() }).partial(),
    /** When the peer last answered a request about it. */
    contact_at: z.string().nullable(),
    /** Until then, a process may still hold the request that sent it. */
    sending_until_ms: z.number(),
    /** Until then, the sender is waiting, and needs no late answer. */
    waiting_until_ms: z.number(),
    /** Whether the sender has been given its present outcome, and whether the orchestrator has. */
    is_seen: z.boolean(),
    is_kept: z.boolean(),
  });

/** A call to a remote peer. It holds no token. */
export type Call = z.infer<typeof callSchema>;

export const newTaskId = (): string => `remote-${randomBytes(10).toString('hex')}`;

const idOf = (fileName: string): string => fileName.replace(/\.json$/, '');

/** A file for each call, which any number of processes share. An empty file in `due` marks one that needs more work. */
export class CallStore {
  readonly #folder: string;

  constructor({ paths, name }: Config) {
    this.#folder = join(agentStateFolder(paths.stateDir, name), 'remote');
  }

  async find(id: string): Promise<Call | undefined> {
    return isRemoteTask(id) ? this.#file(id).read() : undefined;
  }

  async read(id: string): Promise<Call> {
    const file = isRemoteTask(id) ? this.#file(id) : undefined;
    const call = await file?.read();
    if (call) return call;
    throw new MeshError('not_found', file?.problem ?? `No call to a remote peer has the id ${id}.`, {
      nextStep: 'Ask on the host, and in the account, that made the call.',
    });
  }

  /** Returns what is stored afterwards: a call that another process has seen to end stays ended. */
  async save(call: Call): Promise<Call> {
    const file = this.#file(call.task);
    const stored = await file.read();
    if (stored && isFinal(stored.state) && !isFinal(call.state)) return stored;
    if (await file.write(call)) return call;
    throw new MeshError('failed', file.problem ?? `Cannot write ${file.path}.`, { nextStep: 'Check the disk.' });
  }

  async setDue(id: string, isDue: boolean): Promise<void> {
    await (isDue ? this.#touch('due', id) : rm(join(this.#folder, 'due', id), { force: true }));
  }

  async list(which: 'calls' | 'due'): Promise<Call[]> {
    const calls = [];
    for (const name of await this.#names(which)) calls.push(await this.find(idOf(name)));
    return calls.filter((call) => call !== undefined);
  }

  /** The oldest go first, but those that are due go last. */
  async prune(): Promise<void> {
    const ids = (await this.#names('calls')).map(idOf);
    if (ids.length <= CALLS_KEPT) return;
    const due = new Set(await this.#names('due'));
    const rankOf = async (id: string): Promise<{ id: string; ms: number }> => {
      const writtenMs = (await statIfPresent(this.#file(id).path))?.mtimeMs ?? 0;
      return { id, ms: writtenMs + (due.has(id) ? Date.now() : 0) };
    };
    const ranked = (await Promise.all(ids.map(rankOf))).sort((one, other) => one.ms - other.ms);
    for (const { id } of ranked.slice(0, -CALLS_KEPT)) {
      await this.setDue(id, false);
      await rm(this.#file(id).path, { force: true });
    }
  }

  /** Takes one of `count` places in a sliding window. Each taker marks before it counts, so none slips past another. */
  async takePlace(count: number, windowMs: number): Promise<boolean> {
    const nowMs = Date.now();
    const own = `${nowMs}-${randomBytes(4).toString('hex')}`;
    await this.#touch('sent', own);
    const names = await this.#names('sent');
    const old = names.filter((name) => !(Math.abs(nowMs - Number.parseInt(name)) < windowMs));
    const hasPlace = names.length - old.length <= count;
    for (const name of hasPlace ? old : [...old, own]) await rm(join(this.#folder, 'sent', name), { force: true });
    return hasPlace;
  }

  #file(id: string): RecordFile<Call> {
    return new RecordFile(join(this.#folder, 'calls', `${id}.json`), callSchema);
  }

  async #touch(folder: string, name: string): Promise<void> {
    await makePrivateFolder(join(this.#folder, folder));
    await writeFile(join(this.#folder, folder, name), '', { mode: 0o600 });
  }

  #names(folder: string): Promise<string[]> {
    return readdir(join(this.#folder, folder)).catch((error: unknown) => {
      if (isMissing(error)) return [];
      throw error;
    });
  }
}
