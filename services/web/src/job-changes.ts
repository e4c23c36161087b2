import type { Client, JobSummary } from '@agent-cpr/client';

export interface JobChanges {
  jobs: JobSummary[];
  /** Whether these are all the jobs, so that any other is gone. */
  isWhole: boolean;
  cursor: string | undefined;
}

/** The jobs that have changed since `since`, the cursor of the last read. */
export async function readJobChanges(
  { cron }: Client,
  since: string | undefined,
  options: { timeoutMs: number },
): Promise<JobChanges> {
  const changed = new Map<string, JobSummary>();
  let isWhole = false;
  let cursor = since;
  while (true) {
    const page = await cron.changes(cursor, options);
    if (page.is_fresh) changed.clear();
    for (const job of page.jobs) changed.set(job.name, job);
    isWhole ||= page.is_fresh;
    cursor = page.cursor;
    if (!page.has_more) return { jobs: [...changed.values()], isWhole, cursor };
  }
}
