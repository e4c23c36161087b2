import { constants, type Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { MeshError, systemCodeOf } from '@agent-cpr/protocol';
import { openFile, type OpenFile } from './open.ts';

const TAIL_BYTES_MAX = 256 * 1024;

export interface TextFile {
  text: string;
  bytes: Uint8Array;
  modifiedMs: number;
  ownerUid: number;
}

export function isMissing(error: unknown): boolean {
  const code = systemCodeOf(error);
  return code === 'ENOENT' || code === 'ENOTDIR';
}

export async function statIfPresent(path: string): Promise<Stats | undefined> {
  return stat(path).catch(() => undefined);
}

/** Text that changes whenever one of the files does. */
export async function signatureOf(paths: readonly string[]): Promise<string> {
  const stats = await Promise.all(paths.map(statIfPresent));
  return stats.map((found) => (found ? `${found.ino}:${found.size}:${found.ctimeMs}` : '-')).join(' ');
}

async function withRegularFile<T>(
  path: string,
  use: (file: OpenFile, stats: Stats) => Promise<T>,
): Promise<T | undefined> {
  let file: OpenFile;
  try {
    // Without O_NONBLOCK, opening a named pipe would hang for good.
    file = await openFile(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw new MeshError('failed', `Cannot read ${path} (${systemCodeOf(error) ?? 'unknown error'}).`, {
      nextStep: 'Check its owner and mode, and run as the user who owns it.',
      cause: error,
    });
  }
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw new MeshError('failed', `${path} is not a regular file.`, { nextStep: 'Move it away.' });
    return await use(file, stats);
  } finally {
    await file.close();
  }
}

/** A whole UTF-8 file without its byte order mark, or undefined when there is none. */
export async function readText(path: string, bytesMax: number): Promise<TextFile | undefined> {
  return withRegularFile(path, async (file, stats) => {
    if (stats.size > bytesMax)
      throw new MeshError('failed', `${path} is over ${Math.round(bytesMax / 1024)} KiB, the most that is read.`, {
        nextStep: 'Check that it is the right file.',
      });
    const bytes = await file.readFile();
    return { text: new TextDecoder().decode(bytes), bytes, modifiedMs: stats.mtimeMs, ownerUid: stats.uid };
  });
}

/** The last whole lines of a file, from its last 256 KiB and not before `fromByte`. */
export async function tailLines(path: string, count: number, fromByte: number = 0): Promise<string[] | undefined> {
  return withRegularFile(path, async (file, { size }) => {
    const floor = fromByte <= size ? fromByte : 0;
    const start = Math.max(floor, size - TAIL_BYTES_MAX);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(size - start), 0, size - start, start);
    const lines = buffer.toString('utf8', 0, bytesRead).split(/\r?\n/);
    // A line cut at its start could hold half a secret, which no redactor would know.
    if (start > floor) lines.shift();
    if (lines.at(-1) === '') lines.pop();
    return lines.slice(-count);
  });
}

/** All of a stream, or undefined as soon as it is over the limit. */
export async function readUpTo(stream: AsyncIterable<Uint8Array>, bytesMax: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > bytesMax) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
