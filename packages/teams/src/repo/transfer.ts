import { randomUUID } from 'node:crypto';
import { MeshError } from '@agent-cpr/protocol';
import { sh, unstoppable, type Actor } from './shell.ts';

const MIB = 1024 * 1024;
const CHUNK_MIB = 8;

const PACK = 'git pack-objects --quiet --revs --delta-base-offset --stdout >"$GIT_DIR/$1"; stat -c %s "$GIT_DIR/$1"';
const READ_CHUNK = `dd if="$GIT_DIR/$1" bs=${CHUNK_MIB}M skip=$2 count=1 iflag=fullblock status=none | base64 -w 0`;
const WRITE_CHUNK = 'base64 -d >>"$GIT_DIR/$1"';
const REMOVE = 'rm -f "$GIT_DIR/$1"';

export interface Transfer {
  wanted: readonly string[];
  /** Commits that the receiver has. */
  had: readonly string[];
  limitMib: number;
  /** Whether to refuse malformed objects. Old history often has some, so this is for new work only. */
  isStrict: boolean;
}

/** Copies commits as a pack, through the worker's pipes: neither user opens a file of the other's. */
export async function transfer(from: Actor, to: Actor, { wanted, had, limitMib, isStrict }: Transfer): Promise<void> {
  const file = `cpr-${randomUUID()}.pack`;
  try {
    const input = [...wanted, ...had.map((id) => `^${id}`), ''].join('\n');
    const bytes = Number(await sh(from, PACK, [file], { input }));
    if (!(bytes <= limitMib * MIB))
      throw new MeshError('limit_reached', `The commits take more than the limit of ${limitMib} MiB.`);
    for (let chunk = 0; chunk * CHUNK_MIB * MIB < bytes; chunk++)
      await sh(to, WRITE_CHUNK, [file], { input: await sh(from, READ_CHUNK, [file, String(chunk)]) });
    await sh(to, `git index-pack --stdin ${isStrict ? '--strict' : ''} <"$GIT_DIR/$1"`, [file]);
  } finally {
    for (const actor of [from, to]) await sh(unstoppable(actor), REMOVE, [file]).catch(() => undefined);
  }
}
