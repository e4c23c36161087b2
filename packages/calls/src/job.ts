import { nameSchema, parseDuration } from '@agent-cpr/protocol';
import * as z from 'zod';
import { agent, duration, path, variableName, word, words } from './fields.ts';
import { TEAM_DEFAULTS, teamSchema } from './team.ts';

export const JOB_LIMITS = {
  jobs: 20_000,
  jobBytes: 64 * 1024,
  /** Of one call. A larger set of jobs is staged in parts. */
  callBytes: 900 * 1024,
  callDepth: 64,
  outputBytes: 128 * 1024,
  deliveries: 16,
  retries: 10,
  /** Runs of one job that wait or run at once. */
  queuedRuns: 100,
  /** For each job. Nothing is kept longer than `historyDays`. */
  runsKept: 1000,
  outputsKept: 100,
  historyDays: 30,
} as const;

const names = z.array(nameSchema).max(20);

export const originSchema = z.object({ agent: nameSchema, platform: word, chat: word, thread: word.optional() });
export type Origin = z.infer<typeof originSchema>;

/** A job as it travels and is stored: the keys of a job file, with no defaults filled in. */
export const jobSchema = z.object({
  schedule: word.optional(),
  /** The zone of a cron line, or of a time without an offset. UTC when absent. */
  timezone: word.optional(),
  host: nameSchema.optional(),
  script: z.string().min(1).optional(),
  prompt: z.string().min(1).optional(),
  agent: agent.optional(),
  model: word.optional(),
  provider: word.optional(),
  skills: words.optional(),
  toolsets: words.optional(),
  workdir: path.optional(),
  /** Variables for the run. They are stored and shown, so no secrets. */
  env: z.record(variableName, z.string()).optional(),
  /** The Hermes home to run in and deliver through, where it is not that of the worker's gateway. */
  hermes_home: path.optional(),
  /** `hermes`: `script` names a file in that home's scripts folder, and is run by Hermes' rules. */
  script_style: z.enum(['shell', 'hermes']).optional(),
  after: names.optional(),
  after_timeout: duration.optional(),
  max_age: duration.optional(),
  context_from: names.optional(),
  deliver: z.array(word).max(JOB_LIMITS.deliveries).optional(),
  origin: originSchema.optional(),
  overlap: z.enum(['skip', 'queue', 'replace']).optional(),
  catch_up: z.enum(['once', 'skip', 'all']).optional(),
  timeout: duration.optional(),
  retries: z.int().min(0).max(JOB_LIMITS.retries).optional(),
  /** How many runs to start in all. 0 is for ever. */
  repeat: z.int().min(0).max(1_000_000).optional(),
  run_as: z
    .string()
    .regex(/^[a-z_][\w.-]{0,31}\$?$/i)
    .optional(),
  identity: nameSchema.optional(),
  budget: z.object({ usd_per_day: z.number().min(0) }).optional(),
  team: teamSchema.optional(),
  /** Absent in an applied job, it keeps what `pause` and `resume` have set. */
  paused: z.boolean().optional(),
});
export type Job = z.infer<typeof jobSchema>;

export const jobsSchema = z.record(nameSchema, jobSchema);
export type Jobs = z.infer<typeof jobsSchema>;

export const JOB_DEFAULTS = {
  agent: 'hermes',
  overlap: 'skip',
  catch_up: 'once',
  timeoutMs: 30 * 60_000,
  afterTimeoutMs: 3_600_000,
} as const;

export function timeoutMsOf(job: Job): number {
  return parseDuration(job.timeout ?? '') ?? (job.team ? TEAM_DEFAULTS : JOB_DEFAULTS).timeoutMs;
}

export function callsModel({ prompt, team }: Job): boolean {
  return prompt !== undefined || team !== undefined;
}
