import { join } from 'node:path';
import { JOB_LIMITS } from '@agent-cpr/calls';
import { readText } from '@agent-cpr/files';
import { isRecord, MeshError } from '@agent-cpr/protocol';
import { JOB_FILE_BYTES_MAX } from '../file/read.ts';

/** One entry of Hermes' jobs.json. Any field may be absent, null or edited by hand. */
export type HermesJob = Record<string, unknown>;

export const jobsFileOf = (home: string): string => join(home, 'cron/jobs.json');

export async function readHermesJobs(file: string): Promise<unknown[]> {
  return (await readJobsFile(file)).jobs;
}

/** `jobs` is a part of `content`. `prepare` gets the text once it is JSON. */
export async function readJobsFile(
  file: string,
  prepare: (json: string) => string = (json) => json,
): Promise<{ text: string; content: unknown; jobs: unknown[] }> {
  const refuse = (what: string, nextStep: string): MeshError =>
    new MeshError('config', `${file} ${what}.`, { nextStep });
  const found = await readText(file, JOB_FILE_BYTES_MAX);
  if (!found) throw refuse('does not exist', 'Name the file cron/jobs.json in a Hermes home.');
  let content: unknown;
  try {
    content = JSON.parse(prepare(withEscapedControls(found.text)));
  } catch {
    throw refuse(
      'is not valid JSON',
      'If Hermes was writing it, try again. Otherwise see what `hermes cron list` says.',
    );
  }
  const jobs = isRecord(content) ? content.jobs : content;
  if (!Array.isArray(jobs))
    throw refuse("has no list of jobs, so it is not Hermes' jobs.json", 'For a job file, use `cpr cron apply`.');
  if (jobs.length > JOB_LIMITS.jobs) throw refuse(`has over ${JOB_LIMITS.jobs} jobs`, 'Import a part of it.');
  return { text: found.text, content, jobs: jobs as unknown[] };
}

/** Hermes reads line breaks and other control characters inside strings, which JSON forbids. */
function withEscapedControls(text: string): string {
  let isInString = false;
  return text.replace(/\\.|"|[^ -\uffff]/g, (found) => {
    if (found === '"') isInString = !isInString;
    return isInString && found < ' ' ? JSON.stringify(found).slice(1, -1) : found;
  });
}

export function textOf(value: unknown): string | undefined {
  return (typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '') || undefined;
}

/** A list or one value, without blanks and repeats. */
export function textsOf(value: unknown): string[] {
  return [...new Set([value].flat().flatMap((item) => textOf(item) ?? []))];
}
