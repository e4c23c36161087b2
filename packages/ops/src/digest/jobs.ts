import { pagesOf, type JobSummary, type RunOutcome } from '@agent-cpr/calls';
import { dayOf } from '@agent-cpr/protocol';
import type { Found, Source } from '../core/types.ts';

const BAD_ENDS: Partial<Record<RunOutcome, string>> = {
  failed: 'Its last run failed.',
  timeout: 'Its last run timed out.',
  lost: 'Its last run was lost.',
  missed: 'Its last slot was missed.',
};

export function jobFindings({ name, state, next_at, last }: JobSummary, lateBeforeMs: number): Found[] {
  if (state === 'paused') return [];
  const dueMs = next_at === null ? Infinity : Date.parse(next_at);
  const messages = {
    'job-failed': state === 'backing_off' ? 'It keeps failing.' : last && BAD_ENDS[last.outcome],
    'job-late': dueMs < lateBeforeMs && `It has been due since ${dayOf(dueMs)}, and has not started.`,
    'job-undelivered': last?.delivery === 'failed' && "Its last run's output was not delivered.",
  };
  return Object.entries(messages).flatMap(([rule, message]) =>
    message ? { rule, subject: name, severity: 'warning', message } : [],
  );
}

export const jobsSource: Source = {
  name: 'jobs',
  async collect(context) {
    const status = await context.call('status', {});
    // `overdue` states an age, and job-late says the same.
    const found = status.findings
      .filter(({ severity, code }) => severity === 'critical' && code !== 'overdue' && status.jobs.total > 0)
      .map(({ message }): Found => ({
        rule: 'jobs-blocked',
        subject: 'scheduler',
        key: message,
        severity: 'critical',
        message,
      }));
    const lateBeforeMs = context.nowMs - context.settings.digest.jobs.late_after;
    for await (const { jobs } of pagesOf((after) => context.call('list', { after })))
      found.push(...jobs.flatMap((job) => jobFindings(job, lateBeforeMs)));
    return { found };
  },
};
