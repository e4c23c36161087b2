import { appendFileSync, closeSync, existsSync, fdatasync, ftruncateSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { turnResultSchema } from '@agent-cpr/calls';
import { isNewerFormat, openJournal } from '@agent-cpr/files';
import { MeshError, messageOf, parseJson } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import * as z from 'zod';

const FORMAT = 1;
const FILE_BYTES_MAX = 16 * 1024 * 1024;
const GROWTH_CHARS_MAX = 64 * 1024;
const BOOT_ID = '/proc/sys/kernel/random/boot_id';

const entrySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('claim'), token: z.string(), boot: z.string().optional() }),
  z.object({ kind: z.literal('start'), token: z.string(), task: z.string() }),
  z.object({ kind: z.literal('result'), result: turnResultSchema }),
  z.object({ kind: z.literal('closed') }),
]);
export type Entry = z.infer<typeof entrySchema>;

/**
 * What an earlier bridge left unfinished. A `claim` is proof that no turn started. Entries are not synced, so
 * that proof holds only while the kernel that took the writes still runs, and nothing after it is damaged.
 */
export function leftoverIn(text: string, boot: string | undefined): Entry {
  const lines = text.split('\n').filter((line) => line.trim());
  const entries = lines.map((line) => entrySchema.safeParse(parseJson(line)).data);
  const last = entries.findLast((entry) => entry !== undefined) ?? { kind: 'closed' };
  const isProven = last === entries.at(-1) && last.kind === 'claim' && boot !== undefined && last.boot === boot;
  return last.kind === 'claim' && !isProven ? { kind: 'closed' } : last;
}

/** Where the one claim in hand has got to. An entry survives a crash of the process at once, and a power cut after `sync`. */
export class Journal {
  readonly leftover: Entry;
  readonly #path: string;
  readonly #log: Logger;
  readonly #file: number;
  readonly #boot = existsSync(BOOT_ID) ? readFileSync(BOOT_ID, 'utf8').trim() : undefined;
  #grownChars: number;

  constructor(path: string, log: Logger) {
    const { file, text } = openJournal(path, FILE_BYTES_MAX);
    const latest = parseJson(text.trim().split('\n').at(-1) ?? '');
    if (isNewerFormat(latest, FORMAT))
      throw new MeshError('config', `${path} was written by a newer agent-cpr.`, {
        nextStep: 'Upgrade agent-cpr on this host.',
      });
    this.leftover = leftoverIn(text, this.#boot);
    this.#path = path;
    this.#log = log;
    this.#grownChars = text.length;
    this.#file = file;
  }

  /** Returns whether the file took it. */
  note(entry: Entry): boolean {
    const isClaim = entry.kind === 'claim';
    // The line break is in front, to part this line from half a line that a full disk may have left.
    const line = `\n${JSON.stringify({ format: FORMAT, ...entry, boot: isClaim ? this.#boot : undefined })}`;
    try {
      if (isClaim && this.#grownChars > GROWTH_CHARS_MAX) {
        ftruncateSync(this.#file);
        this.#grownChars = 0;
      }
      this.#grownChars += line.length;
      appendFileSync(this.#file, line);
      return true;
    } catch (error) {
      this.#log.error(`Cannot write ${this.#path}: ${messageOf(error)}`);
      return false;
    }
  }

  async sync(): Promise<void> {
    await promisify(fdatasync)(this.#file).catch((error: unknown) =>
      this.#log.error(`Cannot sync ${this.#path}: ${messageOf(error)}`),
    );
  }

  close(): void {
    closeSync(this.#file);
  }
}
