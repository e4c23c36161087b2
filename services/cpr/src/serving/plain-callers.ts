import { join } from 'node:path';
import { RecordFile } from '@agent-cpr/files';
import type { Result } from '@agent-cpr/protocol';
import type { Redactor } from '@agent-cpr/redact';
import * as z from 'zod';
import { epochMs } from '../state.ts';

const CALLERS_MAX = 50;
const KEPT_MS = 7 * 86_400_000;
const SAVE_EVERY_MS = 600_000;

const callerSchema = z.object({ source: z.string(), commands: z.array(z.string()), lastMs: epochMs });
type Caller = z.infer<typeof callerSchema>;

/** Who uses the plain subject, so that turning authentication on takes nobody's rights by surprise. */
export class PlainCallers {
  readonly #file: RecordFile<{ callers: Caller[] }>;
  readonly #callers = new Map<string, Caller>();
  #savedMs = 0;
  #isDue = false;

  constructor(stateFolder: string) {
    this.#file = new RecordFile(join(stateFolder, 'plain-callers.json'), z.object({ callers: z.array(callerSchema) }));
  }

  async load(): Promise<void> {
    for (const caller of (await this.#file.read())?.callers ?? [])
      if (!this.#callers.has(caller.source)) this.#callers.set(caller.source, caller);
  }

  /** On the path of every ping, so it touches only memory. */
  note(source: string, command: string, nowMs: number): void {
    let caller = this.#callers.get(source);
    if (!caller) {
      if (this.#callers.size >= CALLERS_MAX)
        this.#callers.delete([...this.#callers.values()].reduce((a, b) => (a.lastMs <= b.lastMs ? a : b)).source);
      this.#callers.set(source, (caller = { source, commands: [], lastMs: nowMs }));
    }
    const isNew = !caller.commands.includes(command);
    if (isNew) caller.commands.push(command);
    caller.lastMs = nowMs;
    this.#isDue ||= isNew || nowMs - this.#savedMs > SAVE_EVERY_MS;
  }

  async saveIfDue(redactor: Redactor): Promise<void> {
    if (!this.#isDue) return;
    this.#isDue = false;
    this.#savedMs = Date.now();
    await this.#file.write({ callers: redactor.value([...this.#callers.values()]) });
  }

  list(): Result<'status'>['plain_callers'] {
    return [...this.#callers.values()]
      .filter(({ lastMs }) => Date.now() - lastMs < KEPT_MS)
      .sort((a, b) => b.lastMs - a.lastMs)
      .map(({ source, commands, lastMs }) => ({
        source: source || null,
        commands,
        last_at: new Date(lastMs).toISOString(),
      }));
  }
}
