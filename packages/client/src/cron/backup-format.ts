import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { isRecord, MeshError, parseJson, systemCodeOf } from '@agent-cpr/protocol';
import type { BackupSummary } from './types.ts';

const FORMAT = 'agent-cpr-backup';
const FORMAT_VERSION = 1;
const LINE_CHARS_MAX = 4 * 1024 * 1024;

export interface StoredRecord {
  subject: string;
  data: string;
}

/** JSON lines: a header, the records, and their count with a checksum of all before it. `summary` is filled in on the way. */
export async function* backupLines(
  records: AsyncIterable<StoredRecord>,
  summary: BackupSummary,
): AsyncGenerator<string> {
  const hash = createHash('sha256');
  const hashed = (value: object): string => {
    const line = `${JSON.stringify(value)}\n`;
    hash.update(line);
    return line;
  };
  yield hashed({ format: FORMAT, version: FORMAT_VERSION, created_at: summary.created_at });
  for await (const { subject, data } of records) {
    summary.records += 1;
    yield hashed({ subject, data });
  }
  summary.sha256 = hash.digest('hex');
  yield `${JSON.stringify({ count: summary.records, sha256: summary.sha256 })}\n`;
}

/** The records of `summary.file`. It throws before it ends unless the file is whole, and fills `summary` in. */
export async function* backupRecords(summary: BackupSummary): AsyncGenerator<StoredRecord> {
  const { file } = summary;
  const hash = createHash('sha256');
  let hasHeader = false;
  let trailer: Record<string, unknown> | undefined;
  for await (const line of linesOf(file)) {
    const value = parseJson(line);
    if (!hasHeader) summary.created_at = readHeader(file, value);
    else if (trailer || !isRecord(value)) throw refusal(`${file} is damaged or cut short.`);
    else if (typeof value.subject === 'string' && typeof value.data === 'string') {
      summary.records += 1;
      yield { subject: value.subject, data: value.data };
    } else trailer = value;
    hasHeader = true;
    if (!trailer) hash.update(`${line}\n`);
  }
  if (!hasHeader) throw refusal(`${file} is empty.`);
  if (!trailer) throw refusal(`${file} is cut short: its last line is missing.`);
  summary.sha256 = hash.digest('hex');
  if (trailer.count !== summary.records || trailer.sha256 !== summary.sha256)
    throw refusal(`${file} is damaged: it does not match its checksum.`);
}

function readHeader(file: string, header: unknown): string {
  if (!isRecord(header) || header.format !== FORMAT || typeof header.version !== 'number')
    throw refusal(`${file} is not a backup.`, 'Name a file that `cpr backup` wrote.');
  if (header.version > FORMAT_VERSION)
    throw refusal(`${file} was written by a newer agent-cpr, in format ${header.version}.`, 'Upgrade agent-cpr first.');
  return typeof header.created_at === 'string' ? header.created_at : '';
}

async function* linesOf(file: string): AsyncGenerator<string> {
  let open = '';
  try {
    for await (const chunk of createReadStream(file, 'utf8') as AsyncIterable<string>) {
      const lines = (open + chunk).split('\n');
      open = lines.pop() ?? '';
      if (open.length > LINE_CHARS_MAX) throw refusal(`${file} is damaged, or no backup: it has a line over 4 MiB.`);
      // A copy may have gained CRLF or a byte order mark on its way. Trimming removes both.
      yield* lines.map((line) => line.trim()).filter(Boolean);
    }
  } catch (error) {
    if (error instanceof MeshError) throw error;
    throw new MeshError('usage', `Cannot read ${file} (${systemCodeOf(error) ?? 'unknown error'}).`, {
      nextStep: 'Check its path, owner and mode.',
      cause: error,
    });
  }
  if (open.trim()) yield open.trim();
}

function refusal(message: string, nextStep: string = 'Use another copy.'): MeshError {
  return new MeshError('failed', `${message} Nothing was restored.`, { nextStep });
}
