import { appendFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import type { Redactor } from '@agent-cpr/redact';
import type { Capture } from '../run/output.ts';

const LOG_BYTES_MAX = 2 * 1024 * 1024;
const PENDING_CHARS_MAX = 64 * 1024;
const PAGE_BYTES = 128 * 1024;
const OPEN_KEY_BLOCK = /-----BEGIN [A-Z ]*PRIVATE KEY(?![^]*-----END )/;

/** What set-up and tests print goes by this name, which no member can have. */
export const COMMANDS_SPEAKER = '$';

export function logFile(folder: string, member?: string): string {
  return join(folder, member === undefined ? 'session.log' : `${member}.member.log`);
}

/** What happens in a session: one file for each member, and one for all. Only redacted text is written. */
export class SessionLog {
  readonly #folder: string;
  readonly #live: Capture;
  readonly #redactor: Redactor;
  readonly #pending = new Map<string, string>();
  readonly #bytes = new Map<string, number>();

  constructor(folder: string, live: Capture, redactor: Redactor) {
    this.#folder = folder;
    this.#live = live;
    this.#redactor = redactor;
  }

  /** The session's own lines go on when the members' have filled the log. */
  say(text: string): void {
    this.#addToAll('cpr', this.#redactor.text(text), 2 * LOG_BYTES_MAX);
  }

  message(sender: string, recipient: string, body: string): void {
    this.#addToAll('bus', this.#redactor.text(`${sender} -> ${recipient}: ${body}`), LOG_BYTES_MAX);
  }

  /** Half a line or half a key would not be known for a secret, so each waits for its end. */
  printed(member: string, text: string): void {
    const all = (this.#pending.get(member) ?? '') + text;
    const wholeChars = OPEN_KEY_BLOCK.test(all) ? 0 : all.lastIndexOf('\n') + 1;
    const chars = all.length - wholeChars > PENDING_CHARS_MAX ? all.length : wholeChars;
    this.#pending.set(member, all.slice(chars));
    this.#addToMember(member, all.slice(0, chars));
  }

  flush(member: string): void {
    this.#addToMember(member, this.#pending.get(member) ?? '');
    this.#pending.delete(member);
  }

  #addToMember(member: string, raw: string): void {
    const path = logFile(this.#folder, member);
    if (!raw.trim() || (this.#bytes.get(path) ?? 0) > LOG_BYTES_MAX) return;
    const text = this.#redactor.text(raw).trimEnd();
    this.#append(path, `${text}\n`, LOG_BYTES_MAX);
    this.#addToAll(member, text, LOG_BYTES_MAX);
  }

  #addToAll(speaker: string, text: string, bytesMax: number): void {
    const lines = `${text.trimEnd().replace(/^/gm, `[${speaker}] `)}\n`;
    this.#live.add(lines);
    this.#append(logFile(this.#folder), lines, bytesMax);
  }

  #append(path: string, text: string, bytesMax: number): void {
    const before = this.#bytes.get(path) ?? 0;
    if (before > bytesMax) return;
    const after = before + Buffer.byteLength(text);
    this.#bytes.set(path, after);
    try {
      appendFileSync(path, after > bytesMax ? `${text}[The log was cut here.]\n` : text, { mode: 0o600 });
    } catch {
      // A full disk costs the log, and not the session.
    }
  }
}

/** A page of a log, from a byte offset. A log that is not there is empty. */
export async function readLog(path: string, from: number): Promise<{ text: string; offset: number; hasMore: boolean }> {
  const file = await open(path, 'r').catch(() => undefined);
  if (!file) return { text: '', offset: from, hasMore: false };
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(PAGE_BYTES), 0, PAGE_BYTES, from);
    const bytes = buffer.subarray(0, bytesRead).lastIndexOf('\n') + 1 || bytesRead;
    return { text: buffer.toString('utf8', 0, bytes), offset: from + bytes, hasMore: bytesRead === PAGE_BYTES };
  } finally {
    await file.close();
  }
}
