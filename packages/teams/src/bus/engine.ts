import { openSqlite } from '@agent-cpr/hermes';
import { MeshError } from '@agent-cpr/protocol';
import { meansEveryone, touch } from './agents.ts';
import { countUnread, readInbox } from './inbox.ts';
import { BUS_LIMITS } from './limits.ts';
import { dropExpired } from './messages.ts';
import { OPERATIONS, type ImmediateOp, type ProjectOp } from './operations.ts';
import { readBusParams } from './params.ts';
import { Readers } from './readers.ts';
import { search } from './search.ts';
import { Store, type Context } from './store.ts';
import type { BusOp, BusParams, BusResult } from './wire.ts';

const ANSWERS_KEPT = 50_000;
const SEARCHES_MAX = 4;

export interface BusCaller {
  /** Proven by the NATS server, or by the door. */
  login: string;
  /** The same when a request is repeated. */
  requestId?: string;
  /** Aborts when nobody is left to take the answer. */
  signal?: AbortSignal;
}

/** One a2a project. Each change is one transaction on one thread, so there is no race to lose. */
export class BusEngine {
  readonly project: string;
  readonly #store: Store;
  readonly #nowMs: () => number;
  readonly #readers = new Readers();
  #searches = 0;

  private constructor(store: Store, project: string, nowMs: () => number) {
    this.#store = store;
    this.project = project;
    this.#nowMs = nowMs;
  }

  /** Makes the file if there is none. */
  static async open(path: string, project: string, login: string, nowMs: () => number = Date.now): Promise<BusEngine> {
    const db = await openSqlite(path, { timeout: 100 });
    try {
      return new BusEngine(new Store(db, project, login), project, nowMs);
    } catch (error) {
      db.close();
      throw error;
    }
  }

  async handle(op: Exclude<BusOp, ProjectOp>, params: unknown, caller: BusCaller): Promise<BusResult<BusOp>> {
    if (op === 'recv') return this.#recv(readBusParams(op, params), caller);
    if (op === 'wait') return this.#wait(readBusParams(op, params), caller);
    if (op === 'search') return this.#search(readBusParams(op, params), caller);
    if (op === 'renew') this.#readers.renew(readBusParams(op, params).reader);
    else if (op === 'give-back') this.#readers.takeBack(readBusParams(op, params).reader);
    else return this.run(op, params as BusParams<ImmediateOp>, caller);
    return {};
  }

  run<Name extends ImmediateOp>(op: Name, given: BusParams<Name>, { login, requestId }: BusCaller): BusResult<Name> {
    const params = readBusParams(op, given);
    const context = this.context(login);
    const { changes, run } = OPERATIONS[op];
    const act = (): BusResult<Name> => run(context, params, this.project);
    if (!changes) return act();
    const isRepeatable = requestId === undefined || op === 'confirm';
    const result = this.#store.atomically(isRepeatable ? act : () => this.#once(`${login} ${op} ${requestId}`, act));
    this.#tellReaders(op, params);
    return result;
  }

  /** The project as it is now, for reading. */
  context(login: string): Context {
    const context = { store: this.#store, login, now: this.#nowMs() / 1000 };
    dropExpired(context);
    return context;
  }

  close(): void {
    this.#readers.wake(null);
    this.#store.close();
  }

  #once<Result>(request: string, act: () => Result): Result {
    const [first] = this.#store.all<{ result: string }>('SELECT result FROM answered WHERE request = ?', request);
    if (first) return JSON.parse(first.result) as Result;
    const result = act();
    const kept = this.#store.run(
      'INSERT INTO answered (request, result) VALUES (?, ?)',
      request,
      JSON.stringify(result),
    );
    this.#store.run('DELETE FROM answered WHERE place <= ?', Number(kept.lastInsertRowid) - ANSWERS_KEPT);
    return result;
  }

  #tellReaders(op: ImmediateOp, params: BusParams<ImmediateOp>): void {
    if ('to' in params) this.#readers.wake(meansEveryone(params.to) ? null : params.to);
    else if ('ids' in params) this.#readers.takeBack(params.reader, params.ids);
    else if (op === 'unregister') this.#readers.wake(null);
  }

  async #recv(params: BusParams<'recv'>, caller: BusCaller): Promise<BusResult<'recv'>> {
    const { as, reader, wait_ms = 0, cursor } = params;
    const borrows = !params.peek && !params.all;
    const startMs = performance.now();
    for (;;) {
      const context = this.context(caller.login);
      const isLent = borrows ? this.#readers.lentToOthers(as, reader) : (): boolean => false;
      const { page, isAnyLent } = readInbox(context, params, isLent);
      const holdMs = cursor ? 0 : Math.min(isAnyLent ? Infinity : wait_ms, BUS_LIMITS.holdMs);
      const leftMs = startMs + holdMs - performance.now();
      if (page.items.length > 0 || leftMs <= 0) {
        const ids = page.items.map(({ id }) => id);
        if (borrows && ids.length > 0) this.#readers.lend(as, reader, ids);
        if (!params.peek && ids.length === 0 && wait_ms === 0) touch(context, as);
        return page;
      }
      await this.#sleep(as, leftMs, caller);
    }
  }

  async #wait(params: BusParams<'wait'>, caller: BusCaller): Promise<BusResult<'wait'>> {
    const endMs = performance.now() + Math.min(params.wait_ms ?? 0, BUS_LIMITS.holdMs);
    for (;;) {
      const unread = countUnread(this.context(caller.login), params);
      const leftMs = endMs - performance.now();
      if (unread >= (params.count ?? 1) || leftMs <= 0) return { unread };
      await this.#sleep(params.as, leftMs, caller);
    }
  }

  async #sleep(agent: string, ms: number, { signal }: BusCaller): Promise<void> {
    if (!signal?.aborted) await this.#readers.sleep(agent, ms, signal);
    if (signal?.aborted) throw new MeshError('busy', 'the wait was cut short — try again');
  }

  async #search(params: BusParams<'search'>, { login }: BusCaller): Promise<BusResult<'search'>> {
    const { store } = this.context(login);
    if (this.#searches >= SEARCHES_MAX) throw new MeshError('busy', 'other searches are running — try again');
    this.#searches += 1;
    try {
      return await search(store, params);
    } finally {
      this.#searches -= 1;
    }
  }
}
