import { randomUUID } from 'node:crypto';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from '@agent-cpr/files';
import { pollUntil, tryLock } from '@agent-cpr/proc';
import { formatDuration, isRecord, MeshError } from '@agent-cpr/protocol';
import { jobsFileOf, readJobsFile, type HermesJob } from './records.ts';

const EDIT_WAIT_MS = 30_000;
const LOCK_EVERY_MS = 200;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Hermes starts no job meanwhile. Version 0.11 holds this lock until its runs end, so the wait can be long. */
export function withTickerHeld<Result>(
  home: string,
  patience: { timeoutMs: number; onWait: () => void },
  work: () => Promise<Result>,
): Promise<Result> {
  return withLock(join(home, 'cron/.tick.lock'), patience, work);
}

/** Changes jobs in place, under Hermes' own lock. A file that Hermes wrote stays the same in every other byte. */
export function editHermesJobs(home: string, edit: (jobs: HermesJob[]) => void): Promise<void> {
  const file = jobsFileOf(home);
  return withLock(join(home, 'cron/.jobs.lock'), { timeoutMs: EDIT_WAIT_MS }, async () => {
    // JavaScript would round a 19-digit chat id and shorten 1.0, so such numbers travel as marked strings.
    const mark = randomUUID();
    const { text, content, jobs } = await readJobsFile(file, (json) =>
      json.replace(STRING_OR_NUMBER, (token) =>
        token.startsWith('"') || String(Number(token)) === token ? token : `"${mark}${token}"`,
      ),
    );
    const before = JSON.stringify(content);
    edit(jobs.filter(isRecord));
    if (JSON.stringify(content) === before) return;
    const json = JSON.stringify(content, null, 2).replace(new RegExp(`"${mark}([^"]+)"`, 'g'), '$1');
    await writeAtomically(file, savedLike(text, json));
  });
}

function savedLike(original: string, json: string): string {
  const beyondAscii = /[\x7f-\uffff]/g;
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const text = original.search(beyondAscii) < 0 ? json.replace(beyondAscii, escape) : json;
  const ending = original.slice(original.trimEnd().length);
  return (original.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text) + ending;
}

async function withLock<Result>(
  file: string,
  { timeoutMs, onWait }: { timeoutMs: number; onWait?: () => void },
  work: () => Promise<Result>,
): Promise<Result> {
  await appendFile(file, '');
  let lock = await tryLock(file);
  if (!lock) onWait?.();
  lock ??= await pollUntil(() => tryLock(file), timeoutMs, LOCK_EVERY_MS);
  if (!lock)
    throw new MeshError('busy', `Hermes has held ${file} for over ${formatDuration(timeoutMs)}.`, {
      nextStep: 'Try again once its jobs have ended. If its gateway hangs, restart that.',
    });
  try {
    return await work();
  } finally {
    await lock.release();
  }
}
