import { randomUUID } from 'node:crypto';
import { chmod, mkdir, rm, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Order } from '@agent-cpr/calls';
import { MeshError, messageOf } from '@agent-cpr/protocol';

const folderOf = (token: string): string => join(tmpdir(), `agent-cpr-run-${token}`);

/** Another user reaches it by its random name, inside a folder that only the worker can list. */
export async function makeRunFolder(token: string, isShared: boolean): Promise<string> {
  const folder = join(folderOf(token), randomUUID());
  await mkdir(folderOf(token), { mode: 0o700 });
  await mkdir(folder);
  if (isShared) await Promise.all([chmod(folder, 0o755), chmod(folderOf(token), 0o711)]);
  return folder;
}

/** Writes JOB.txt for each job that has output, dated as that run's end, and returns the folder. */
export async function writeContextFiles(token: string, context: Order['context'], isShared: boolean): Promise<string> {
  try {
    const folder = await makeRunFolder(token, isShared);
    for (const { job, text, ended_at } of context) {
      if (text === null) continue;
      const path = join(folder, `${job}.txt`);
      const endedAt = new Date(ended_at ?? Date.now());
      await writeFile(path, text);
      await Promise.all([chmod(path, 0o644), utimes(path, endedAt, endedAt)]);
    }
    return folder;
  } catch (error) {
    throw new MeshError('failed', `The files for context_from cannot be written: ${messageOf(error)}.`);
  }
}

export async function removeRunFolder(token: string): Promise<void> {
  await rm(folderOf(token), { recursive: true, force: true }).catch(() => undefined);
}
