import type { Client } from '@agent-cpr/client';
import type { Result } from '@agent-cpr/protocol';
import type { Route, Views } from '../api.ts';
import { CALL, hasCode } from './source.ts';

const KEPT_MAX = 2000;
const TEXT_CHARS = 64 * 1024;
/** A daemon works hard for a status. */
const STATUS = { rowEveryMs: 300_000, pageEveryMs: 15_000, atOnce: 4 };
const PAGE_EVERY_MS = { job: 700, team: 3000, conversation: 3000 };
const LISTEN_MS = 500;
const UNUSED_MS = 10_000;

export interface Detail<Value> {
  value?: Value;
  error?: unknown;
  /** Set while it is being read. */
  reading?: Promise<void>;
  readAtMs: number;
  tag?: string;
}

/** What is read only when a view asks for it, once for all who watch. */
export class Details {
  version: number = 0;
  readonly #client: Client;
  readonly #statuses = new Map<string, Detail<Result<'status'>>>();
  readonly #pages = new Map<string, Detail<unknown>>();
  #statusesAsked = 0;

  constructor(client: Client) {
    this.#client = client;
  }

  /** The last status that is known. It is asked for again when it is old, or when `tag` changes. */
  status(agent: string, tag: string, isOwnPage: boolean): Result<'status'> | null {
    const detail = entryOf(this.#statuses, agent);
    const isOld = Date.now() - detail.readAtMs > (isOwnPage ? STATUS.pageEveryMs : STATUS.rowEveryMs);
    if ((isOld || detail.tag !== tag) && !detail.reading && this.#statusesAsked < STATUS.atOnce) {
      this.#statusesAsked++;
      Object.assign(detail, { tag, value: detail.tag === tag ? detail.value : undefined });
      void this.#read(detail, () => this.#client.status(agent, {}, CALL)).then(() => this.#statusesAsked--);
    }
    return detail.error ? null : (detail.value ?? null);
  }

  /** Undefined for a view that needs nothing more than the mirror. */
  page({ view, name = '', run }: Route): Detail<unknown> | undefined {
    if (view !== 'job' && view !== 'team' && view !== 'conversation') return undefined;
    for (const [key, old] of this.#pages)
      if (!old.reading && Date.now() - old.readAtMs > UNUSED_MS) this.#pages.delete(key);
    const detail = entryOf(this.#pages, JSON.stringify([view, name, run]));
    const readers = {
      job: () => this.#job(name, run),
      team: () => this.#team(name),
      conversation: () => this.#conversation(name),
    };
    if (!detail.reading && Date.now() - detail.readAtMs > PAGE_EVERY_MS[view])
      void this.#read<unknown>(detail, readers[view]);
    return detail;
  }

  #read<Value>(detail: Detail<Value>, read: () => Promise<Value>): Promise<void> {
    return (detail.reading = read()
      .then(
        (value) => ({ value, error: undefined }),
        (error: unknown) => ({ error }),
      )
      .then((outcome) => {
        Object.assign(detail, outcome, { reading: undefined, readAtMs: Date.now() });
        this.version++;
      }));
  }

  async #job(name: string, wanted: string | undefined): Promise<Views['job']> {
    const { cron } = this.#client;
    const [job, runs] = await Promise.all([cron.show(name, CALL), cron.runs(name, { ...CALL, limit: 50 })]);
    const listed = runs.find(({ run, started_at }) => (wanted ? run === wanted : started_at !== null));
    const id = wanted ?? listed?.run;
    const unlessAskedFor = (error: unknown): undefined => {
      if (wanted && hasCode(error, 'not_found')) throw error;
    };
    const read = id ? await cron.output(name, { ...CALL, run: id }).catch(unlessAskedFor) : undefined;
    const output = read?.run.outcome === 'running' ? await this.#printed(name, read.run.run) : read?.output;
    return { job, runs, run: read?.run ?? listed ?? null, output: output?.slice(-TEXT_CHARS) ?? null };
  }

  /** What a run in progress has printed so far, which only its worker has. */
  async #printed(job: string, run: string): Promise<string> {
    let text = '';
    const onOutput = (more: string): void => void (text = (text + more).slice(-TEXT_CHARS));
    await this.#client.cron.wait(job, run, { ...CALL, onOutput, signal: AbortSignal.timeout(LISTEN_MS) });
    return text;
  }

  async #team(name: string): Promise<Views['team']> {
    const teams = this.#client.team;
    let text = '';
    const onText = (more: string): void => void (text = (text + more).slice(-TEXT_CHARS));
    const [[team], history, log] = await Promise.all([
      teams.status(name, CALL),
      teams.history(name, { ...CALL, limit: 20 }),
      teams.logs(name, { ...CALL, onText }).then(
        () => text,
        () => null,
      ),
    ]);
    if (!team) throw new Error(`There is no team ${name}.`);
    return { team, history, log };
  }

  async #conversation(name: string): Promise<Views['conversation']> {
    const parties = name.split(' ');
    const { tasks } = await this.#client.peers.tasks({ party: parties[0], limit: 200 }, CALL);
    return {
      parties,
      tasks: tasks.filter(({ from, to }) => parties.includes(from) && parties.includes(to)).slice(0, 50),
    };
  }
}

function entryOf<Value>(kept: Map<string, Detail<Value>>, key: string): Detail<Value> {
  const detail = kept.get(key) ?? { readAtMs: 0 };
  kept.set(key, detail);
  if (kept.size > KEPT_MAX) kept.delete(kept.keys().next().value ?? key);
  return detail;
}
