import { join } from 'node:path';
import { JsonLines } from '@agent-cpr/files';
import { messageOf } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import * as z from 'zod';

const BACKLOG_MAX = 10_000;
const VALUE_CHARS_MAX = 256;

/** Who, what and how much. Never the text of a message, and never a token. */
export type AuditFacts = Record<string, string | number | boolean | string[] | undefined>;

/** The record of what came in and what went out. Writing it never holds up a message. */
export class Audit {
  readonly #lines: JsonLines<object>;
  readonly #log: Logger;
  #written: Promise<void> = Promise.resolve();
  #backlog = 0;
  #dropped = 0;

  constructor(folder: string, log: Logger) {
    this.#lines = new JsonLines(join(folder, 'audit.jsonl'), z.object({}));
    this.#log = log;
  }

  record(event: string, facts: AuditFacts): void {
    if (this.#backlog >= BACKLOG_MAX) return void (this.#dropped += 1);
    const cut = Object.entries(facts).map(([key, value]): [string, unknown] => [
      key,
      typeof value === 'string' ? value.slice(0, VALUE_CHARS_MAX) : value,
    ]);
    const entry = {
      at: new Date().toISOString(),
      event,
      ...Object.fromEntries(cut),
      dropped: this.#dropped || undefined,
    };
    this.#dropped = 0;
    this.#backlog += 1;
    this.#written = this.#written
      .then(() => this.#lines.append(entry))
      .catch((error: unknown) => this.#log.error(`Cannot write ${this.#lines.path}: ${messageOf(error)}`))
      .then(() => void (this.#backlog -= 1));
  }

  flush(): Promise<void> {
    return this.#written;
  }
}
