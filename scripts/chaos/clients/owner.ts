import { join } from 'node:path';
import { connect, type Client } from '@agent-cpr/client';
import { callerSettings, loadConfig, type NatsSettings } from '@agent-cpr/config';
import { pollUntil, sleep } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import type { Told } from '../evidence.ts';

const LOGIN_WAIT_MS = 60_000;

/** One part of the mesh in use. */
export interface Workload {
  /** Before the first fault. It is tried until it succeeds. */
  prepare?(): Promise<unknown>;
  /** What is done through the night, and how many milliseconds apart. A step may fail. */
  steps: [everyMs: number, step: (round: number) => Promise<unknown>][];
  /** By name, what must work before the first fault and again after the last. */
  proofs: Record<string, () => Promise<unknown>>;
  /** Reads back what was acknowledged. It is tried until it succeeds. */
  readBack?(): Promise<unknown>;
}

/** The owner's laptop: an operator's client, and a record of all that it is told. */
export class Owner {
  readonly told: Told = {
    ...{ runs: [], keptRuns: {}, outputs: {}, addedJobs: [], requestedRuns: [] },
    ...{ messages: [], reports: [], sessions: [], pings: [], texts: {} },
  };
  readonly client: Client;
  readonly nats: NatsSettings;
  readonly #heard = new Set<string>();

  private constructor(client: Client, nats: NatsSettings) {
    this.client = client;
    this.nats = nats;
  }

  static async logIn(home: string): Promise<Owner> {
    const config = join(home, 'config.yaml');
    const nats = callerSettings(await loadConfig({ config }));
    const login = { nkey: nats.nkey ?? '' };
    return new Owner(await insist(() => connect({ config, login, sender: nats.sender }), LOGIN_WAIT_MS), nats);
  }

  /** Keeps a text for the search for secrets. */
  hear(where: string, said: unknown): void {
    const text = typeof said === 'string' ? said : JSON.stringify(said);
    if (this.#heard.has(text)) return;
    this.#heard.add(text);
    (this.told.texts[where] ??= []).push(text);
  }

  /** Repeats a step until `signal` aborts. Results and errors are both replies. */
  async repeat([everyMs, step]: Workload['steps'][number], signal: AbortSignal): Promise<void> {
    const open = new Set<Promise<unknown>>();
    for (let round = 0; !signal.aborted; round++) {
      const done = step(round)
        .catch(messageOf)
        .then((said) => this.hear('reply', said ?? ''))
        .finally(() => open.delete(done));
      open.add(done);
      await sleep(everyMs);
    }
    await Promise.all(open);
  }
}

/** Tries until the attempt succeeds, or throws its last error. */
export async function insist<Result>(attempt: () => Promise<Result>, forMs: number): Promise<Result> {
  let failure: unknown;
  const tryOnce = (): Promise<[Result] | undefined> =>
    attempt().then(
      (result) => [result],
      (error: unknown) => void (failure = error),
    );
  const done = await pollUntil(tryOnce, forMs, 500);
  if (!done) throw failure;
  return done[0];
}
