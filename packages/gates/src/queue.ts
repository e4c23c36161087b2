import { createHash } from 'node:crypto';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { gateRequestSchema } from '@agent-cpr/calls';
import { readText, writeAtomically } from '@agent-cpr/files';
import { MeshError, parseJson } from '@agent-cpr/protocol';
import * as z from 'zod';
import { TEXT_BYTES_MAX } from './settings.ts';
import { targetOf, type Write } from './write.ts';

const FORMAT = 1;
const ENTRIES_MAX = 500;
const recordSchema = z.object({ format: z.literal(FORMAT), sender: z.string(), request: gateRequestSchema });

export interface Entry {
  sender: string;
  request: Write;
}

/** The latest checked request for each report, post or branch, until the forge has it. Use it under the gate's lock. */
export class Queue {
  readonly #folder: string;

  constructor(stateFolder: string) {
    this.#folder = join(stateFolder, 'queue');
  }

  pathOf(request: Write): string {
    const key = [request.op, targetOf(request), request.op === 'branch' ? request.repo : ''].join('\n');
    return join(this.#folder, `${createHash('sha256').update(key).digest('hex').slice(0, 32)}.json`);
  }

  async paths(): Promise<string[]> {
    const names = await readdir(this.#folder).catch(() => []);
    return names.filter((name) => name.endsWith('.json')).map((name) => join(this.#folder, name));
  }

  async read(path: string): Promise<Entry | undefined> {
    const file = await readText(path, 8 * TEXT_BYTES_MAX);
    if (!file) return undefined;
    const { sender, request } = recordSchema.safeParse(parseJson(file.text)).data ?? {};
    if (sender !== undefined && request && request.op !== 'status') return { sender, request };
    throw new MeshError('failed', `${path} is damaged, or from a newer agent-cpr, and is left as it is.`);
  }

  async put(entry: Entry): Promise<void> {
    const [path, paths] = [this.pathOf(entry.request), await this.paths()];
    if (paths.length >= ENTRIES_MAX && !paths.includes(path))
      throw new MeshError('limit_reached', `${ENTRIES_MAX} requests already wait for the forge.`, {
        nextStep: 'Bring the forge back, and send this again.',
      });
    await writeAtomically(path, JSON.stringify({ format: FORMAT, ...entry }));
  }

  remove(request: Write): Promise<void> {
    return rm(this.pathOf(request), { force: true });
  }
}
