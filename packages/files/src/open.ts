import { closeSync, fstatSync, openSync, readFileSync, readSync, type Stats } from 'node:fs';
import { open } from 'node:fs/promises';

type Soon<Value> = Promise<Value> | Value;

/** The part of a FileHandle that reading needs. */
export interface OpenFile {
  stat(): Soon<Stats>;
  readFile(): Soon<Buffer>;
  read(buffer: Buffer, offset: number, length: number, position: number): Soon<{ buffer: Buffer; bytesRead: number }>;
  close(): Soon<void>;
}

let mayBlock = false;

/** For a short command, which has nothing to do meanwhile: starting Node's threads takes longer than its reads. */
export function letReadsBlock(): void {
  mayBlock = true;
}

export function openFile(path: string, flags: number): Soon<OpenFile> {
  if (!mayBlock) return open(path, flags);
  const file = openSync(path, flags);
  return {
    stat: () => fstatSync(file),
    readFile: () => readFileSync(file),
    read: (buffer, ...range) => ({ buffer, bytesRead: readSync(file, buffer, ...range) }),
    close: () => closeSync(file),
  };
}
