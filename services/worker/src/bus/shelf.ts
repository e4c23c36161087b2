import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateFolder } from '@agent-cpr/files';
import { MeshError, messageOf, systemCodeOf } from '@agent-cpr/protocol';
import { BUS_LIMITS, BusEngine, projectKey } from '@agent-cpr/teams';

const IDLE_MS = 60_000;
const SESSION_KEPT_MS = 30 * 86_400_000;
const SESSIONS_KEPT = 1000;

type Kind = 'project' | 'session';

interface Entry {
  kind: Kind;
  engine?: Promise<BusEngine>;
  idleTimer?: NodeJS.Timeout;
  /** Its session is running. */
  isInUse?: boolean;
}

/** The projects' files, by key. A file is open only while it is in use, and SQLite is loaded for the first. */
export class Shelf {
  readonly #folder: string;
  readonly #entries = new Map<string, Entry>();

  constructor(folder: string) {
    this.#folder = folder;
    for (const name of filesIn(folder)) {
      const [, kind, key] = /^(project|session)-(\w+)\.db$/.exec(name) ?? [];
      if (key) this.#entries.set(key, { kind: kind as Kind });
    }
  }

  get keys(): string[] {
    return [...this.#entries.keys()];
  }

  kindOf(key: string): Kind | undefined {
    return this.#entries.get(key)?.kind;
  }

  isInUse(key: string): boolean {
    return this.#entries.get(key)?.isInUse === true;
  }

  setInUse(key: string, isInUse: boolean): void {
    const entry = this.#entries.get(key);
    if (entry) entry.isInUse = isInUse;
    entry?.idleTimer?.refresh();
  }

  pathOf(key: string): string {
    return join(this.#folder, `${this.kindOf(key) ?? 'project'}-${key}.db`);
  }

  async add(project: string, kind: Kind, login: string): Promise<BusEngine> {
    const key = projectKey(project);
    if (kind === 'project' && this.#entries.size >= BUS_LIMITS.projects)
      throw new MeshError(
        'limit_reached',
        `the worker keeps ${this.#entries.size} projects — clear some with a2a clear`,
      );
    await makePrivateFolder(this.#folder);
    this.#entries.set(key, { kind });
    return this.open(project, login).catch(async (error: unknown) => {
      await this.remove(key);
      throw error;
    });
  }

  open(project: string, login: string): Promise<BusEngine> {
    const key = projectKey(project);
    const entry = this.#entries.get(key);
    if (!entry) return Promise.reject(new MeshError('busy', `project '${project}' was cleared meanwhile — try again`));
    entry.idleTimer ??= setInterval(() => entry.isInUse || void shut(entry), IDLE_MS).unref();
    entry.idleTimer.refresh();
    return (entry.engine ??= BusEngine.open(this.pathOf(key), project, login).catch((cause: unknown) => {
      entry.engine = undefined;
      if (cause instanceof MeshError) throw cause;
      const advice = 'restore that file, or have the operator run: a2a clear --yes';
      throw new MeshError('failed', `cannot open ${this.pathOf(key)}: ${messageOf(cause)} — ${advice}`, { cause });
    }));
  }

  async remove(key: string): Promise<void> {
    const [entry, path] = [this.#entries.get(key), this.pathOf(key)];
    this.#entries.delete(key);
    if (entry) await shut(entry);
    for (const ending of ['-wal', '-shm', '']) rmSync(path + ending, { force: true });
  }

  /** The keys of the sessions whose history is too old to keep, or too much. */
  outdated(nowMs: number): string[] {
    const changedMs = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return this.keys
      .filter((key) => this.kindOf(key) === 'session' && !this.isInUse(key))
      .map((key) => ({ key, atMs: Math.max(changedMs(this.pathOf(key)), changedMs(`${this.pathOf(key)}-wal`)) }))
      .sort((one, other) => other.atMs - one.atMs)
      .filter(({ atMs }, index) => index >= SESSIONS_KEPT || nowMs - atMs > SESSION_KEPT_MS)
      .map(({ key }) => key);
  }
}

async function shut(entry: Entry): Promise<void> {
  const { engine, idleTimer } = entry;
  clearInterval(idleTimer);
  entry.engine = entry.idleTimer = undefined;
  await engine?.then((opened) => opened.close()).catch(() => undefined);
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return [];
    throw error;
  }
}
