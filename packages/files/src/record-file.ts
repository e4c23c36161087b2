import { rm } from 'node:fs/promises';
import { checkShape, isRecord, messageOf, parseJson } from '@agent-cpr/protocol';
import type * as z from 'zod';
import { readText } from './read.ts';
import { writeAtomically } from './write.ts';

const FORMAT = 1;
const BYTES_MAX = 1024 * 1024;

/** Whether a stored value says that its format is later than `known`. */
export function isNewerFormat(stored: unknown, known: number): boolean {
  return isRecord(stored) && typeof stored.format === 'number' && stored.format > known;
}

/**
 * One small JSON record on disk, with a format version. It never throws: a rescuer must work on a
 * full or damaged disk, so a value that cannot be saved lives on in memory, and `problem` says so.
 */
export class RecordFile<Value extends object> {
  readonly path: string;
  /** Why the last read or write did not work. */
  problem: string | undefined;
  readonly #schema: z.ZodType<Value>;
  readonly #bytesMax: number;
  #unsaved: { value: Value | undefined } | undefined;
  #isNewerFormat = false;

  constructor(path: string, schema: z.ZodType<Value>, bytesMax: number = BYTES_MAX) {
    this.#bytesMax = bytesMax;
    this.path = path;
    this.#schema = schema;
  }

  async read(): Promise<Value | undefined> {
    if (this.#unsaved) return this.#unsaved.value;
    this.problem = undefined;
    this.#isNewerFormat = false;
    try {
      const file = await readText(this.path, this.#bytesMax);
      return file && this.#parse(file.text);
    } catch (error) {
      this.problem = messageOf(error);
      return undefined;
    }
  }

  /** Saves the value, or removes the record when it is undefined. Returns whether the disk has it. */
  async write(value: Value | undefined): Promise<boolean> {
    await this.read();
    this.#unsaved = { value };
    if (this.#isNewerFormat) return false;
    try {
      const text = value && `${JSON.stringify({ format: FORMAT, ...value })}\n`;
      if (text && Buffer.byteLength(text) > this.#bytesMax) throw new Error('it would be too large to read back');
      if (text) await writeAtomically(this.path, text);
      else await rm(this.path, { force: true });
    } catch (error) {
      this.problem = `Cannot write ${this.path}: ${messageOf(error)}.`;
      return false;
    }
    this.#unsaved = undefined;
    this.problem = undefined;
    return true;
  }

  #parse(text: string): Value {
    const stored = parseJson(text);
    this.#isNewerFormat = isNewerFormat(stored, FORMAT);
    if (this.#isNewerFormat) throw new Error(`${this.path} was written by a newer agent-cpr, and is left as it is.`);
    const parsed = checkShape(this.#schema, stored);
    if (!parsed.success) throw new Error(`${this.path} is damaged, and is ignored.`);
    return parsed.data;
  }
}
