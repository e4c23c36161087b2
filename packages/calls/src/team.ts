import { nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import { agent, duration, path, variableName, word } from './fields.ts';

export const TEAM_LIMITS = { members: 8, projects: 500, listed: 20 } as const;

export const PUSH_MODES = ['branch', 'upstream', 'none'] as const;

/** The roles that come with a task. */
export const BUILT_IN_ROLES = ['builder', 'reviewer'] as const;

const driver = { agent, model: word.optional(), provider: word.optional() };
const push = z.enum(PUSH_MODES);
const targetCommits = z.int().min(1).max(1000);

export const memberSchema = z.object({
  ...driver,
  /** By default the member's name. A `reviewer` gets the last look. */
  role: word.optional(),
  /** In place of the role's own task. A role other than builder and reviewer needs one. */
  task: z.string().min(1).optional(),
  /** A template for this member alone. */
  kit: path.optional(),
});
export type Member = z.infer<typeof memberSchema>;

/** The `team` of a job, with no defaults filled in. The job's `timeout` is how long the members may work. */
export const teamSchema = z.object({
  projects: path,
  /** Names of projects, in which `*` stands for any text. */
  exclude: z.array(word).max(TEAM_LIMITS.projects).optional(),
  members: z.record(nameSchema, memberSchema),
  fallback: z.object({ ...driver, retry_after_ticks: z.int().min(1).max(10_000).optional() }).optional(),
  models: z
    .object({ deny: z.array(word).max(50).optional(), at_most: z.record(word, z.int().min(0)).optional() })
    .optional(),
  /** Variables of the worker, or of the .env beside its config, that the members get. */
  credentials: z.array(variableName).max(20).optional(),
  /** Counted over the sessions of one visit to a project. */
  target_commits: targetCommits.optional(),
  push: push.optional(),
  branch: word.optional(),
  kit: path.optional(),
  /** What one session may spend. */
  max_usd: z.number().positive().optional(),
  /** How many sessions in a row one project may have. */
  max_sessions: z.int().min(1).max(100).optional(),
  /** How long the reviewer has once the target is reached. */
  last_look: duration.optional(),
  /** How long a member may print and send nothing before it is taken to hang. */
  max_silence: duration.optional(),
  /** For the set-up command, and for each run of the tests. */
  test_timeout: duration.optional(),
  /** By project. `none` as a command means that there is none. */
  overrides: z
    .record(
      word,
      z.object({
        setup: z.string().min(1).optional(),
        test: z.string().min(1).optional(),
        branch: word.optional(),
        push: push.optional(),
        target_commits: targetCommits.optional(),
      }),
    )
    .optional(),
});
export type Team = z.infer<typeof teamSchema>;

export const TEAM_DEFAULTS = {
  target_commits: 5,
  push: 'branch',
  branch: 'cpr/hardening',
  max_usd: 10,
  max_sessions: 3,
  retry_after_ticks: 10,
  timeoutMs: 2 * 3_600_000,
  lastLookMs: 5 * 60_000,
  silenceMs: 20 * 60_000,
  testTimeoutMs: 15 * 60_000,
} as const;
