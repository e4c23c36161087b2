import { BRIDGE_BEAT_EVERY_MS, type BridgeBeat, type MeshPeer } from '@agent-cpr/calls';
import { meshFiles, readMesh, type Config } from '@agent-cpr/config';
import { likelyMeant, MeshError } from '@agent-cpr/protocol';
import type { Mirror } from '../store/mirror.ts';
import { isoOrNull } from '../time.ts';

const UP_FOR_MS = 4 * BRIDGE_BEAT_EVERY_MS;
const SAVE_EVERY_MS = 3_600_000;
const BRIDGES_MAX = 1000;

/** Who can be sent messages: each agent whose bridge has run, or that has a key, a worker or a place in `peers`. */
export class Directory {
  readonly #mirror: Mirror;
  readonly #config: () => Config;
  readonly #heard = new Map<string, { beat: BridgeBeat; atMs: number }>();
  #isPractice = false;

  constructor(mirror: Mirror, config: () => Config) {
    this.#mirror = mirror;
    this.#config = config;
  }

  hasBridge(name: string): boolean {
    const stored = this.#mirror.get('bridge', name);
    return stored !== undefined && (this.#heard.has(name) || stored.seenMs !== undefined);
  }

  async hear(name: string, beat: BridgeBeat): Promise<void> {
    if (this.#heard.size >= BRIDGES_MAX && !this.#heard.has(name)) return;
    this.#heard.set(name, { beat, atMs: Date.now() });
    if (Date.now() - (this.#mirror.get('bridge', name)?.seenMs ?? 0) > SAVE_EVERY_MS)
      await this.#mirror.put('bridge', name, { seenMs: Date.now() });
  }

  /** Only the host that made the mesh has its record, so what that says is stored for the other orchestrators. */
  async learnMembers(): Promise<void> {
    const mesh = await readMesh(meshFiles(this.#config()).record).catch(() => undefined);
    const identities = mesh?.identities ?? [];
    this.#isPractice = identities.some(({ origin }) => origin === 'practice');
    const agents = identities.filter(({ roles, origin }) => roles.includes('agent') && origin !== 'practice');
    const current = new Set(agents.flatMap(({ name, revoked_at }) => (revoked_at ? [] : name)));
    for (const { name } of agents) {
      const isStored = this.#mirror.all('bridge').has(name);
      if (current.has(name) && !isStored) await this.#mirror.put('bridge', name, {});
      if (!current.has(name) && isStored) await this.#mirror.remove('bridge', name);
      if (!current.has(name)) this.#heard.delete(name);
      // A worker's record would keep the name among the peers.
      if (identities.every((one) => one.name !== name || one.revoked_at)) await this.#mirror.remove('worker', name);
    }
  }

  async require(name: string): Promise<void> {
    if (this.#mirror.all('bridge').has(name)) return;
    await this.learnMembers();
    const names = this.#names();
    if (names.includes(name)) return;
    const meant = likelyMeant(name, names);
    throw new MeshError('not_found', `The mesh has no agent named ${name}.`, {
      nextStep: meant
        ? `Did you mean ${meant}?`
        : '`cpr peers` lists them. For a new one, start `cpr serve bridge` beside it.',
    });
  }

  peers(pendingOf: (name: string) => number): MeshPeer[] {
    // In practice, this host's own name has a key and a worker, and yet no agent.
    const isNoAgent = (name: string): boolean =>
      this.#isPractice && name === this.#config().name && !this.hasBridge(name) && pendingOf(name) === 0;
    const names = this.#names().filter((name) => !isNoAgent(name));
    return names.map((name) => {
      const { beat, atMs = this.#mirror.get('bridge', name)?.seenMs } = this.#heard.get(name) ?? {};
      const isUp = beat !== undefined && Date.now() - (atMs ?? 0) <= UP_FOR_MS;
      const { backend, problem, warning, url, description, skills } = beat ?? {};
      return {
        name,
        backend,
        url,
        description,
        skills,
        problem: isUp ? problem : undefined,
        pending: pendingOf(name),
        warning: isUp ? warning : undefined,
        state: isUp ? 'up' : atMs === undefined ? 'unseen' : 'down',
        seen_at: isoOrNull(atMs),
      };
    });
  }

  #names(): string[] {
    const stored = (['bridge', 'worker'] as const).flatMap((kind) => [...this.#mirror.all(kind).keys()]);
    return [...new Set([...stored, ...Object.keys(this.#config().peers)])].sort();
  }
}
