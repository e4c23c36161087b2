import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { JOB_LIMITS, teamReportSchema } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import { readText, writeAtomically } from '@agent-cpr/files';
import { parseJson } from '@agent-cpr/protocol';
import { workspaceSchema } from '@agent-cpr/teams';
import * as z from 'zod';
import { workerFolder } from '../worker.ts';

/** For each job. */
const FOLDERS_KEPT = 100;
const KEPT_FOR_MS = JOB_LIMITS.historyDays * 86_400_000;
const RECORD_BYTES_MAX = 1024 * 1024;

/** What the next worker needs to close a session that this one could not. */
const recordSchema = z.object({
  token: z.string(),
  report: teamReportSchema,
  workspace: workspaceSchema.optional(),
  /** Their names. */
  credentials: z.array(z.string()),
});
export type SessionRecord = z.infer<typeof recordSchema>;

export const teamsFolder = (config: Config): string => join(workerFolder(config), 'teams');
const sessionsFolder = (config: Config): string => join(workerFolder(config), 'sessions');
const fileName = (text: string): string => text.replace(/[^\w:-]/g, '_');

/** It holds a session's kits, logs and record. */
export function sessionFolder(config: Config, job: string, run: string): string {
  return join(sessionsFolder(config), fileName(job), fileName(run));
}

export async function saveRecord(folder: string, record: SessionRecord): Promise<void> {
  await writeAtomically(join(folder, 'session.json'), JSON.stringify(record, undefined, 2));
}

export async function loadRecord(folder: string): Promise<SessionRecord | undefined> {
  const file = await readText(join(folder, 'session.json'), RECORD_BYTES_MAX).catch(() => undefined);
  return recordSchema.safeParse(parseJson(file?.text ?? '')).data;
}

/** Removes old kits and logs, also of jobs that are gone. No work is kept in these folders. */
export async function pruneSessions(config: Config): Promise<void> {
  for (const job of await readdir(sessionsFolder(config))) {
    const parent = join(sessionsFolder(config), job);
    const paths = (await readdir(parent)).map((name) => join(parent, name));
    const dated = await Promise.all(paths.map(async (path) => ({ path, atMs: (await stat(path)).mtimeMs })));
    for (const [index, { path, atMs }] of dated.sort((one, other) => other.atMs - one.atMs).entries())
      if (index >= FOLDERS_KEPT || Date.now() - atMs > KEPT_FOR_MS) await rm(path, { recursive: true, force: true });
  }
}
