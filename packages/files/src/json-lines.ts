import { appendFile, open, rename } from 'node:fs/promises';
import { dirname } from 'node:path';
import { parseJson } from '@agent-cpr/protocol';
import type * as z from 'zod';
import { APPEND_FLAGS } from './append.ts';
import { readText, statIfPresent } from './read.ts';
import { makePrivateFolder } from './write.ts';

const FORMAT = 1;
const FILE_BYTES_MAX = 4 * 1024 * 1024;
const READ_BYTES_MAX = 256 * 1024;

/** How far a reader has got. */
export interface LineCursor {
  inode: number;
  offset: number;
}

/** A record that several processes append to, one JSON value a line. It keeps the newest 4 to 8 MiB. */
export class JsonLines<Value extends object> {
  readonly path: string;
  readonly #schema: z.ZodType<Value>;

  constructor(path: string, schema: z.ZodType<Value>) {
    this.path = path;
    this.#schema = schema;
  }

  async append(value: Value): Promise<void> {
    await makePrivateFolder(dirname(this.path));
    if (((await statIfPresent(this.path))?.size ?? 0) > FILE_BYTES_MAX) await rename(this.path, `${this.path}.1`);
    // The line break in front parts this line from half a line that a full disk may have left.
    await appendFile(this.path, `\n${JSON.stringify({ format: FORMAT, ...value })}\n`, {
      mode: 0o600,
      flag: APPEND_FLAGS,
    });
  }

  /** Oldest first, with the number of lines that could not be read. */
  async readAll(): Promise<{ values: Value[]; skipped: number }> {
    const files = await Promise.all([`${this.path}.1`, this.path].map((path) => readText(path, 2 * FILE_BYTES_MAX)));
    return this.#parse(files.map((file) => file?.text ?? '').join('\n'));
  }

  async end(): Promise<LineCursor> {
    const stats = await statIfPresent(this.path);
    return { inode: stats?.ino ?? 0, offset: stats?.size ?? 0 };
  }

  /** Whole lines written since `cursor`, up to 256 KiB of them, and where to go on from. */
  async readFrom(cursor: LineCursor): Promise<{ values: Value[]; skipped: number; cursor: LineCursor }> {
    const end = await this.end();
    const start = end.inode === cursor.inode && cursor.offset <= end.offset ? cursor.offset : 0;
    if (start === end.offset) return { values: [], skipped: 0, cursor: end };
    const file = await open(this.path, 'r');
    try {
      const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(end.offset - start, READ_BYTES_MAX)), {
        position: start,
      });
      const wholeBytes =
        buffer.subarray(0, bytesRead).lastIndexOf('\n') + 1 || (bytesRead === READ_BYTES_MAX ? bytesRead : 0);
      return {
        ...this.#parse(buffer.toString('utf8', 0, wholeBytes)),
        cursor: { inode: end.inode, offset: start + wholeBytes },
      };
    } finally {
      await file.close();
    }
  }

  #parse(text: string): { values: Value[]; skipped: number } {
    const lines = text.split('\n').filter((line) => line.trim());
    const values = lines.flatMap((line) => this.#schema.safeParse(parseJson(line)).data ?? []);
    return { values, skipped: lines.length - values.length };
  }
}
