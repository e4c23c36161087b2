import { announce, type NatsConnection } from '@agent-cpr/bus';
import type { JsonLines, LineCursor } from '@agent-cpr/files';
import { subjects, type MeshEvent } from '@agent-cpr/protocol';
import type { EventLog } from './events.ts';

/**
 * Publishes what the local record gains. Going by the file, it also passes on what `--once` did,
 * and what happened while the server was away.
 */
export class EventPublisher {
  readonly #link: () => NatsConnection | undefined;
  readonly #cursors = new Map<JsonLines<MeshEvent>, LineCursor>();
  #work: Promise<void> = Promise.resolve();
  #isQueued = false;

  /** `link` gives the connection while it is up. */
  constructor(link: () => NatsConnection | undefined) {
    this.#link = link;
  }

  async follow(events: EventLog): Promise<void> {
    for (const file of Object.values(events.files)) this.#cursors.set(file, await file.end());
    events.onRecorded = (unsaved) => (unsaved ? this.#publish(unsaved) : void this.flush());
  }

  flush(): Promise<void> {
    if (this.#isQueued) return this.#work;
    this.#isQueued = true;
    return (this.#work = this.#work.then(async () => {
      this.#isQueued = false;
      for (const [file, from] of this.#link() ? this.#cursors : []) {
        const { values, cursor } = await file.readFrom(from).catch(() => ({ values: [], cursor: from }));
        for (const event of values) this.#publish(event);
        this.#cursors.set(file, cursor);
      }
    }));
  }

  #publish(event: MeshEvent): void {
    const connection = this.#link();
    if (connection) announce(connection, subjects.event(event.source, event.kind), event);
  }
}
