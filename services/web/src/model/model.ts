import { setMaxListeners } from 'node:events';
import type { Client } from '@agent-cpr/client';
import { childOf } from '@agent-cpr/proc';
import { messageOf, nextStepOf } from '@agent-cpr/protocol';
import type { Frame, Route } from '../api.ts';
import { Details } from './details.ts';
import { Mirror, type MirrorConfig } from './mirror.ts';
import { hasCode, pause } from './source.ts';
import { ViewBuilder } from './views.ts';

const LOOK_EVERY_MS = 150;
const FIRST_READ_MS = 5000;
/** How long the mesh is still followed after the last browser has gone. */
const LINGER_MS = 60_000;
/** Values that change with each heartbeat do not by themselves cause a frame more often than this. */
const TICKING = { everyMs: 30_000, keys: new Set(['uptime_s', 'last_seen', 'clock_skew_ms', 'from', 'to']) };

export interface ModelOptions {
  client: Client;
  config: MirrorConfig;
  actsAs: string | null;
  signal: AbortSignal;
}
interface Following {
  mirror: Mirror;
  details: Details;
  views: ViewBuilder;
  ready: Promise<void>;
}
interface Watched {
  route: Route;
  listeners: Set<(json: string) => void>;
  sent?: { json: string; essence: string; atMs: number };
}

/** The frames of every view. It follows the mesh only while someone looks, and once for all of them. */
export class Model {
  readonly #options: ModelOptions;
  readonly #watched = new Map<string, Watched>();
  #following: Following | undefined;
  #usedAtMs = 0;

  constructor(options: ModelOptions) {
    this.#options = options;
  }

  async frame(route: Route): Promise<Frame> {
    const following = this.#follow();
    await following.ready;
    await following.details.page(route)?.reading;
    return this.#build(following, route);
  }

  /** Gives a frame as JSON at once and on each change, until the returned function is called. */
  watch(route: Route, onFrame: (json: string) => void): () => void {
    this.#follow();
    const key = JSON.stringify([route.view, route.name, route.run, route.q, route.page]);
    const watched = this.#watched.get(key) ?? { route, listeners: new Set() };
    this.#watched.set(key, watched);
    watched.listeners.add(onFrame);
    if (watched.sent) onFrame(watched.sent.json);
    else void this.frame(route).then((frame) => send(watched, frame));
    return () => {
      if (watched.listeners.delete(onFrame) && watched.listeners.size === 0) this.#watched.delete(key);
    };
  }

  #follow(): Following {
    this.#usedAtMs = Date.now();
    if (this.#following) return this.#following;
    const idle = childOf(this.#options.signal);
    const { signal } = idle;
    // Each part of the mirror waits on it.
    setMaxListeners(0, signal);
    const mirror = new Mirror(this.#options.client, this.#options.config, signal);
    const details = new Details(this.#options.client);
    const following = { mirror, details, views: new ViewBuilder(mirror, details), ready: firstRead(mirror, signal) };
    void this.#publish(following, signal).finally(() => idle.abort());
    return (this.#following = following);
  }

  async #publish(following: Following, signal: AbortSignal): Promise<void> {
    let builtVersion = -1;
    while (!signal.aborted && Date.now() - this.#usedAtMs < LINGER_MS) {
      await pause(LOOK_EVERY_MS, signal);
      if (this.#watched.size > 0) this.#usedAtMs = Date.now();
      const version = following.mirror.version + following.details.version;
      if (version === builtVersion) continue;
      builtVersion = version;
      for (const watched of this.#watched.values())
        if (watched.sent) send(watched, this.#build(following, watched.route));
    }
    this.#following = undefined;
  }

  #build({ mirror, details, views }: Following, route: Route): Frame {
    const attention = views.attention();
    const critical = attention.filter(({ severity }) => severity === 'critical').length;
    const frame: Frame = {
      view: route.view,
      data: null,
      stale: mirror.stale(),
      needs_attention: { critical, warning: attention.length - critical },
      halt: mirror.status.value?.halt ?? null,
      acts_as: this.#options.actsAs,
    };
    try {
      const [data, error] = [views.view(route, attention), details.page(route)?.error];
      if (!error) return { ...frame, data };
      if (data === null || hasCode(error, 'not_found')) return { ...frame, error: errorOf(error) };
      const part = route.view === 'job' ? 'jobs' : route.view === 'team' ? 'teams' : 'peers';
      if (!frame.stale.some((stale) => stale.part === part))
        frame.stale.push({ part, since: null, reason: messageOf(error) });
      return { ...frame, data };
    } catch (error) {
      return { ...frame, error: errorOf(error) };
    }
  }
}

function errorOf(error: unknown): Frame['error'] {
  return { message: messageOf(error), next_step: nextStepOf(error) };
}

async function firstRead(mirror: Mirror, signal: AbortSignal): Promise<void> {
  const deadlineMs = Date.now() + FIRST_READ_MS;
  while (!mirror.isTried && !signal.aborted && Date.now() < deadlineMs) await pause(20, signal);
}

function send(watched: Watched, frame: Frame): void {
  const essence = JSON.stringify(frame, (key, value: unknown) => (TICKING.keys.has(key) ? undefined : value));
  if (watched.sent?.essence === essence && Date.now() - watched.sent.atMs < TICKING.everyMs) return;
  watched.sent = { json: JSON.stringify(frame), essence, atMs: Date.now() };
  for (const listener of watched.listeners) listener(watched.sent.json);
}
