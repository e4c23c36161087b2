import { isDeepStrictEqual } from 'node:util';
import { stayConnected, type LinkEvents, type NatsConnection } from '@agent-cpr/bus';
import type { NatsSettings } from '@agent-cpr/config';
import { sleep } from '@agent-cpr/proc';
import type { Logger } from './log.ts';

const FLUSH_WAIT_MS = 1000;
const COMPLAINTS_MAX = 100;

/** A service's connection to NATS. It logs each change once, not each of the retries. */
export class Link {
  readonly #log: Logger;
  readonly #label: string;
  readonly #events: Omit<LinkEvents, 'refused'>;
  readonly #said = new Set<string>();
  #closing = new AbortController();
  #nats: NatsSettings | undefined;
  #connection: NatsConnection | undefined;
  #isUp = false;

  constructor(log: Logger, label: string, events: Omit<LinkEvents, 'refused'>) {
    this.#label = label;
    this.#log = log;
    this.#events = events;
  }

  /** Undefined while the server is away. */
  get connection(): NatsConnection | undefined {
    return this.#isUp ? this.#connection : undefined;
  }

  /** Connects with these settings, in place of any earlier ones. The same settings again change nothing. */
  open(nats: NatsSettings): void {
    if (isDeepStrictEqual(nats, this.#nats)) return;
    this.#nats = nats;
    this.#closing.abort();
    this.#isUp = false;
    const { signal } = (this.#closing = new AbortController());
    const events: LinkEvents = {
      opened: (connection) => this.#events.opened((this.#connection = connection)),
      up: (server) => {
        this.#isUp = true;
        this.#said.clear();
        this.#log.info({ server }, 'Connected to NATS.');
        this.#events.up(server);
      },
      down: (reason, isRefused) => {
        if (signal.aborted) return;
        this.#isUp = false;
        this.#warnOnce(`${reason} Trying again.`);
        this.#events.down(reason, isRefused);
      },
      refused: (reason) => this.#warnOnce(`The NATS server refused something: ${reason}`),
    };
    void stayConnected(nats, this.#label, events, signal);
  }

  async close(): Promise<void> {
    await Promise.race([this.connection?.flush().catch(() => undefined), sleep(FLUSH_WAIT_MS)]);
    this.#closing.abort();
  }

  #warnOnce(message: string): void {
    if (this.#said.has(message) || this.#said.size >= COMPLAINTS_MAX) return;
    this.#said.add(message);
    this.#log.warn(message);
  }
}
