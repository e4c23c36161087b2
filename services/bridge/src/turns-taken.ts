import { createHash } from 'node:crypto';
import { appendFile } from 'node:fs/promises';
import type { Task } from '@agent-cpr/calls';
import { readText, writeAtomically } from '@agent-cpr/files';
import { messageOf } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';

export const TURNS_KEPT = 20_000;
const KEY_CHARS = 24;
const FILE_BYTES_MAX = 4 * 1024 * 1024;

type Asked = Pick<Task, 'task' | 'messages'>;

function keyOf({ task, messages }: Asked): string {
  const id = messages.findLast(({ role }) => role === 'user')?.id ?? '';
  return createHash('sha256').update(`${task} ${id}`).digest('hex').slice(0, KEY_CHARS);
}

/** The latest messages that have had their turn. A store that has lost writes would offer them again. */
export class TurnsTaken {
  readonly #path: string;
  readonly #log: Logger;
  readonly #keys = new Set<string>();
  /** Since the file was last written whole. The first write is a whole one, which also syncs the folder. */
  #appended = Infinity;

  private constructor(path: string, log: Logger) {
    this.#path = path;
    this.#log = log;
  }

  static async open(path: string, log: Logger): Promise<TurnsTaken> {
    const taken = new TurnsTaken(path, log);
    for (const line of (await readText(path, FILE_BYTES_MAX))?.text.split(/\s+/) ?? []) taken.#apply(line);
    return taken;
  }

  has(asked: Asked): boolean {
    return this.#keys.has(keyOf(asked));
  }

  /** Resolves to whether the disk has it. */
  add(asked: Asked): Promise<boolean> {
    return this.#write(`+${keyOf(asked)}`);
  }

  /** For a turn that did not start after all. */
  async remove(asked: Asked): Promise<void> {
    await this.#write(`-${keyOf(asked)}`);
  }

  #apply(line: string): void {
    if (line.startsWith('+')) this.#keys.add(line.slice(1));
    else this.#keys.delete(line.slice(1));
    if (this.#keys.size > TURNS_KEPT) this.#keys.delete(this.#keys.values().next().value ?? '');
  }

  async #write(line: string): Promise<boolean> {
    this.#apply(line);
    const isWhole = this.#appended >= TURNS_KEPT;
    try {
      if (isWhole) await writeAtomically(this.#path, [...this.#keys].map((key) => `\n+${key}`).join(''));
      // The line break is in front, to part this line from half a line that a full disk may have left.
      else await appendFile(this.#path, `\n${line}`, { mode: 0o600, flag: 'as' });
      this.#appended = isWhole ? 0 : this.#appended + 1;
      return true;
    } catch (error) {
      this.#log.error(`Cannot write ${this.#path}: ${messageOf(error)}`);
      return false;
    }
  }
}
