import { randomUUID } from 'node:crypto';
import { MeshError } from '@agent-cpr/protocol';
import type { StoredJob } from './kinds.ts';
import { ONLY, type Mirror } from './mirror.ts';

const SEGMENT_BYTES = 96 * 1024;
const COMMIT_TRIES = 10;
/** Long enough for an apply that wrote a segment to commit it, and for a backup to read it. */
const UNUSED_KEPT_MS = 600_000;

/** For each name, the job that is to be there, or undefined to remove it. */
export type Edits = Map<string, StoredJob | undefined>;

/**
 * The jobs. They lie in segments that never change, and one record names the current segments. So a change
 * to any number of jobs is one compare-and-set, and happens whole or not at all.
 */
export class Catalog {
  readonly #mirror: Mirror;
  readonly #unusedSince = new Map<string, number>();
  #view: { of: unknown; jobs: Map<string, StoredJob>; followers: Map<string, string[]> } | undefined;

  constructor(mirror: Mirror) {
    this.#mirror = mirror;
  }

  get jobs(): ReadonlyMap<string, StoredJob> {
    return this.#current().jobs;
  }

  /** The jobs that have this one in their `after`. */
  followersOf(name: string): readonly string[] {
    return this.#current().followers.get(name) ?? [];
  }

  /** Throws unless every job can be read, since one that cannot would look removed. */
  requireWhole(): void {
    this.#mirror.requireReadable('catalog');
    for (const id of this.#segmentIds()) {
      this.#mirror.requireReadable('segment', id);
      if (!this.#mirror.get('segment', id))
        throw new MeshError('failed', `The stored record segment.${id} is missing.`, { nextStep: 'Restore a backup.' });
    }
  }

  /** Applies what `plan` makes of the current jobs, and plans again if someone else got in first. */
  async change<Plan extends { edits: Edits }>(
    plan: (jobs: ReadonlyMap<string, StoredJob>) => Promise<Plan> | Plan,
  ): Promise<Plan> {
    for (let tries = 0; tries < COMMIT_TRIES; tries += 1) {
      await this.#mirror.sync();
      this.requireWhole();
      const [seq, ids] = [this.#mirror.seqOf('catalog'), this.#segmentIds()];
      const planned = await plan(this.jobs);
      if (
        planned.edits.size === 0 ||
        (await this.#mirror.put('catalog', ONLY, { segments: await this.#rewrite(ids, planned.edits) }, seq))
      )
        return planned;
    }
    throw new MeshError('busy', 'Others keep changing the jobs. Nothing was changed.', { nextStep: 'Try again.' });
  }

  async removeUnused(): Promise<void> {
    const used = new Set(this.#segmentIds());
    this.requireWhole();
    for (const kind of ['segment', 'staged'] as const)
      for (const [id, { value }] of this.#mirror.all(kind))
        if (value && !used.has(id) && this.#hasBeenUnusedLong(id)) await this.#mirror.remove(kind, id);
  }

  #hasBeenUnusedLong(id: string): boolean {
    const sinceMs = this.#unusedSince.get(id) ?? performance.now();
    const isLong = performance.now() - sinceMs > UNUSED_KEPT_MS;
    if (isLong) this.#unusedSince.delete(id);
    else this.#unusedSince.set(id, sinceMs);
    return isLong;
  }

  #segmentIds(): string[] {
    return this.#mirror.get('catalog')?.segments ?? [];
  }

  #current(): { jobs: Map<string, StoredJob>; followers: Map<string, string[]> } {
    const of = this.#mirror.get('catalog');
    if (this.#view && this.#view.of === of) return this.#view;
    const jobs = new Map(
      this.#segmentIds().flatMap((id) => Object.entries(this.#mirror.get('segment', id)?.jobs ?? {})),
    );
    const followers = new Map<string, string[]>();
    for (const [name, { spec }] of jobs)
      for (const upstream of spec.after ?? []) followers.set(upstream, [...(followers.get(upstream) ?? []), name]);
    this.#view = { of, jobs, followers };
    return this.#view;
  }

  /** Writes new segments in place of those that the edits touch. The last is always among them, so that it fills up. */
  async #rewrite(ids: string[], edits: Edits): Promise<string[]> {
    const jobsIn = (id: string): [string, StoredJob][] => Object.entries(this.#mirror.get('segment', id)?.jobs ?? {});
    const kept = ids.slice(0, -1).filter((id) => jobsIn(id).every(([name]) => !edits.has(name)));
    const loose = new Map([...ids.filter((id) => !kept.includes(id)).flatMap(jobsIn), ...edits]);
    const segments: [string, StoredJob][][] = [];
    let bytes = Infinity;
    for (const [name, job] of loose) {
      if (!job) continue;
      if (bytes > SEGMENT_BYTES) {
        segments.push([]);
        bytes = 0;
      }
      segments.at(-1)?.push([name, job]);
      bytes += Buffer.byteLength(JSON.stringify(job));
    }
    const written: string[] = [];
    for (const jobs of segments) {
      const id = randomUUID();
      await this.#mirror.put('segment', id, { jobs: Object.fromEntries(jobs) });
      written.push(id);
    }
    return [...kept, ...written];
  }
}
