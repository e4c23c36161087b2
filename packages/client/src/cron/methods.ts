import { randomUUID } from 'node:crypto';
import { JOB_LIMITS, type Jobs, type RunView } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import { Caller } from '../caller.ts';
import type { Router } from '../router.ts';
import { backUp, restore } from './backup.ts';
import { eventsSince } from './events.ts';
import { inParts, PART_BYTES_MAX } from './parts.ts';
import type { Applied, ApplyOptions, Cron } from './types.ts';
import { waitForRun } from './wait.ts';

const STAGED_PARTS_MAX = 100;
/** The orchestrator itself waits ten seconds for the workers to confirm. */
const HALT_WAIT_MS = 30_000;

export function createCron(router: Router): Cron {
  const caller = new Caller(router);
  return {
    changes: (cursor, options) => caller.call('job-changes', { cursor }, options),
    spend: (options) => caller.call('spend', {}, options),
    eventsSince: (since, options) => eventsSince(caller, since, options),
    apply: (jobs, options) => apply(caller, jobs, options),
    async list(options) {
      const pages = [];
      for await (const { jobs } of caller.pages('list', options)) pages.push(jobs);
      return pages.flat();
    },
    async export(options) {
      const pages = [];
      for await (const { jobs } of caller.pages('export', options)) pages.push(Object.entries(jobs));
      return Object.fromEntries(pages.flat());
    },
    show: (job, options) => caller.call('show', { job }, options),
    pause: (job, options) => caller.call('pause', { job }, options),
    resume: (job, options) => caller.call('resume', { job, due: options?.due?.toISOString() }, options),
    remove: (job, options) => caller.call('remove', { job }, options),
    run: (job, options) => caller.call('run', { job, id: options?.id ?? randomUUID() }, options),
    wait: (job, run, options) => waitForRun(caller, job, run, options),
    cancel: async (job, options) => (await caller.call('cancel', { job, run: options?.run }, options)).runs,
    async runs(job, options) {
      const limit = Math.min(options?.limit ?? Infinity, JOB_LIMITS.runsKept);
      const runs: RunView[] = [];
      let after: string | undefined;
      do {
        const page = await caller.call('runs', { job, limit: limit - runs.length, after }, options);
        runs.push(...page.runs);
        after = page.next;
      } while (after !== undefined);
      return runs;
    },
    output: (job, options) => caller.call('output', { job, run: options?.run }, options),
    status: (options) => caller.call('status', {}, options),
    events: async (options) => (await caller.call('events', { limit: options?.limit }, options)).events,
    halt: ({ reason, timeoutMs = HALT_WAIT_MS } = {}) => caller.call('halt', { reason }, { timeoutMs }),
    unhalt: (options) => caller.call('unhalt', {}, options),
    backup: (file, options) => backUp(caller, file, options),
    restore: (file, options) => restore(caller, file, options),
  };
}

async function apply(caller: Caller, jobs: Jobs, options: ApplyOptions = {}): Promise<Applied> {
  const parts: Jobs[] = [];
  for await (const { part } of inParts(Object.entries(jobs))) parts.push(Object.fromEntries(part));
  const last = parts.pop() ?? {};
  if (parts.length > STAGED_PARTS_MAX)
    throw new MeshError(
      'bad_request',
      `These jobs fill more than ${STAGED_PARTS_MAX} parts of ${PART_BYTES_MAX / 1024} KiB. Nothing was sent.`,
      { nextStep: 'Apply them from several files, or move long scripts and prompts into files.' },
    );
  const staged: string[] = [];
  for (const part of parts) staged.push((await caller.call('stage', { jobs: part }, options)).staged);
  const { dryRun, prune, onlyNew } = options;
  return caller.call('apply', { jobs: last, staged, dry_run: dryRun, prune, only_new: onlyNew }, options);
}
