import * as z from 'zod';
import type { ConfigValue } from '../../mesh/config-edit.ts';
import type { Remember } from '../mover.ts';

const configValue: z.ZodType<ConfigValue> = z.lazy(() =>
  z.union([z.string(), z.array(z.string()), z.record(z.string(), configValue)]),
);

/** Something that a YAML file lacked: a key, or an item of a list. */
const addition = z.union([
  z.object({ keys: z.array(z.string()), item: z.string() }),
  z.object({ keys: z.array(z.string()), value: configValue }),
]);

const fileChange = z.object({
  file: z.string(),
  /** Where the file from before is kept. Null when there was none. */
  copy: z.string().nullable(),
  /** The SHA-256 of the file as it was written. While that holds, nobody has edited it since. */
  digest: z.string(),
  added: z.discriminatedUnion('format', [
    // By their SHA-256, since one of them is a key.
    z.object({ format: z.literal('dotenv'), line_digests: z.array(z.string()) }),
    z.object({
      format: z.enum(['hermes', 'cpr']),
      /** `depth` is how many of the keys, from the top, the file had before. */
      additions: z.array(z.object({ addition, depth: z.number() })),
    }),
  ]),
});

export const detailSchema = z.object({
  home: z.string(),
  /** False when the plugin is off, so that only its conversations move. */
  takes_over: z.boolean(),
  /** The folders to import. */
  conversations: z.array(z.string()),
  /** In the order in which they were made. The latest may have been written down and not made. */
  changes: z.array(fileChange),
  /** `stale`: files have changed since it started. `restarting`: it ran, so it must run again whatever happened. */
  gateway: z.enum(['current', 'stale', 'restarting']),
});

export type Addition = z.output<typeof addition>;
export type FileChange = z.output<typeof fileChange>;
export type PluginDetail = z.output<typeof detailSchema>;

/** The detail of a move that is under way. */
export class Progress {
  detail: PluginDetail;
  readonly #remember: Remember<PluginDetail>;

  constructor(detail: PluginDetail, remember: Remember<PluginDetail>) {
    this.detail = detail;
    this.#remember = remember;
  }

  async note(news: Partial<PluginDetail>): Promise<void> {
    this.detail = { ...this.detail, ...news };
    await this.#remember(this.detail);
  }

  /** Any change to the files leaves a running gateway behind them. */
  noteChanges(changes: FileChange[]): Promise<void> {
    return this.note({ changes, gateway: this.detail.gateway === 'restarting' ? 'restarting' : 'stale' });
  }
}
