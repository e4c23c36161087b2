import { appendFileSync, closeSync, fdatasync, fsyncSync, openSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { openJournal } from '@agent-cpr/files';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import { applyEntry, emptyMemory, entriesOf, lineOf, readEntries, type Entry, type Memory } from './memory.ts';

const FILE_BYTES_MAX = 256 * 1024 * 1024;
const GROWTH_BYTES_MAX = 4 * 1024 * 1024;
const IDLE_SYNC_AFTER_MS = 100;

/**
 * The worker's memory on disk: a file that is appended to, and rewritten when it has grown. An entry survives
 * a crash of the process at once, and a power cut after `sync`. All who wait at one time share one fsync.
 */
export class Journal {
  readonly memory: Memory = emptyMemory();
  readonly #path: string;
  readonly #log: Logger;
  #file: number;
  #grownBytes = 0;
  #latestSync: Promise<unknown> = Promise.resolve();
  #nextSync: Promise<void> | undefined;
  #idleSync: NodeJS.Timeout | undefined;

  constructor(path: string, log: Logger) {
    this.#path = path;
    this.#log = log;
    const { file, text } = openJournal(path, FILE_BYTES_MAX);
    this.#file = file;
    const { entries, damaged, isNewer } = readEntries(text);
    if (isNewer)
      throw new MeshError('config', `${path} was written by a newer agent-cpr.`, {
        nextStep: 'Upgrade agent-cpr on this host.',
      });
    if (damaged > 0) log.warn(`${damaged} lines of ${path} are damaged, and are ignored.`);
    for (const entry of entries) applyEntry(this.memory, entry);
    this.#compact();
  }

  /** Never throws: what a full disk will not take lives on in memory. */
  note(entry: Entry): void {
    applyEntry(this.memory, entry);
    try {
      this.#append(entry);
    } catch (error) {
      this.#log.error(`Cannot write ${this.#path}: ${messageOf(error)}`);
    }
    this.#idleSync ??= setTimeout(() => void this.sync().catch(() => undefined), IDLE_SYNC_AFTER_MS);
  }

  /** Resolves once the disk has the entry, and rejects when it cannot have it. */
  async commit(entry: Entry): Promise<void> {
    this.#append(entry);
    applyEntry(this.memory, entry);
    await this.sync();
  }

  sync(): Promise<void> {
    if (this.#nextSync) return this.#nextSync;
    this.#nextSync = this.#latestSync.then(() => {
      this.#nextSync = undefined;
      clearTimeout(this.#idleSync);
      this.#idleSync = undefined;
      if (this.#grownBytes > GROWTH_BYTES_MAX) this.#compact();
      return promisify(fdatasync)(this.#file);
    });
    this.#latestSync = this.#nextSync.catch(() => undefined);
    return this.#nextSync;
  }

  #append(entry: Entry): void {
    const line = lineOf(entry);
    this.#grownBytes += line.length;
    appendFileSync(this.#file, line);
  }

  /** It blocks, so that nothing can be appended to the file that is being replaced. */
  #compact(): void {
    this.#grownBytes = 0;
    let spare: number | undefined;
    try {
      spare = openSync(`${this.#path}.new`, 'w', 0o600);
      appendFileSync(spare, entriesOf(this.memory).map(lineOf).join(''));
      fsyncSync(spare);
      renameSync(`${this.#path}.new`, this.#path);
      [this.#file, spare] = [spare, this.#file];
      syncFolder(dirname(this.#path));
    } catch (error) {
      this.#log.error(`Cannot rewrite ${this.#path}: ${messageOf(error)}`);
    } finally {
      if (spare !== undefined) closeSync(spare);
    }
  }
}

function syncFolder(path: string): void {
  const folder = openSync(path, 'r');
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}
