import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Target } from '@agent-cpr/config';
import { APPEND_FLAGS, makePrivateFolder } from '@agent-cpr/files';
import { systemCodeOf } from '@agent-cpr/protocol';
import { asJson, type Notice } from '../notice.ts';
import type { Failure, Plan } from '../sender.ts';

const LASTING_CODES = ['EACCES', 'EPERM', 'EISDIR', 'ENOTDIR', 'EEXIST', 'ELOOP', 'ENAMETOOLONG'];

export function file({ path }: Target & { kind: 'file' }, notice: Notice): Plan {
  const part = async (): Promise<Failure | undefined> => {
    try {
      await appendLine(path, asJson(notice));
      return undefined;
    } catch (error) {
      const code = systemCodeOf(error) ?? 'no code';
      return { isPermanent: LASTING_CODES.includes(code), reason: `Cannot write ${path} (${code}).` };
    }
  };
  return { parts: [part], gapMs: 0 };
}

async function appendLine(path: string, line: string): Promise<void> {
  await makePrivateFolder(dirname(path));
  const handle = await open(path, APPEND_FLAGS, 0o600);
  try {
    const stats = await handle.stat();
    const isTorn = stats.isFile() && stats.size > 0 && (await endsMidLine(path, stats.size));
    await handle.appendFile(`${isTorn ? '\n' : ''}${line}\n`);
    if (stats.isFile()) await handle.datasync();
  } finally {
    await handle.close();
  }
}

/** A full disk can leave half a line. */
async function endsMidLine(path: string, size: number): Promise<boolean> {
  const handle = await open(path, 'r').catch(() => undefined);
  if (!handle) return false;
  try {
    return (await handle.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() !== '\n';
  } finally {
    await handle.close();
  }
}
