import { findingSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import { summand } from './fields.ts';
import { REASON_CHARS_MAX, runSchema } from './run.ts';
import { TEAM_LIMITS } from './team.ts';

const text = z.string().max(REASON_CHARS_MAX);
const project = z.string().min(1).max(255);
const listed = z.array(z.string().max(300)).max(TEAM_LIMITS.listed);
const testOutcome = z.enum(['passed', 'failed', 'absent']);

/** Where the rotation stands. A name is kept rather than an index, so projects may come and go. */
export const placeSchema = z.object({
  /** Null before the first session. */
  project: project.nullable(),
  /** The next session is on the first project that sorts after `project`, rather than on or after it. */
  moves_on: z.boolean(),
});
export type Place = z.infer<typeof placeSchema>;

/** The projects in the order in which they are visited, and the one whose turn it is. */
export function nextProject(projects: readonly string[], { project, moves_on }: Place): string | undefined {
  const sorted = [...projects].sort();
  return sorted.find((name) => project === null || name > project || (name === project && !moves_on)) ?? sorted[0];
}

/** What a claim of a team's run adds to the order. */
export const teamOrderSchema = placeSchema.extend({
  /** Made on `project` by the earlier sessions of this visit. They count toward its target. */
  commits: z.number(),
  use_fallback: z.boolean(),
  /** What is left of today's budgets, where there are any. */
  budget_usd: z.number().optional(),
});
export type TeamOrder = z.infer<typeof teamOrderSchema>;

const SESSION_ENDS = ['target', 'members_gone', 'time_limit', 'spend_limit', 'stopped', 'lost', 'not_started'] as const;

const sessionMemberSchema = z.object({
  id: z.string().max(64),
  role: z.string().max(200),
  /** An agent's name, or `command`. */
  cli: z.string().max(64),
  model: z.string().max(200).optional(),
  /** `done`: it ended by itself, without a fault. `dead`: it failed. `stopped`: the session ended it. */
  state: z.enum(['running', 'done', 'dead', 'stopped']),
  pid: z.number().optional(),
  cost_usd: summand.min(0).nullable(),
  reason: text.optional(),
});

/** A session as its worker sees it, while it runs and when it has ended. All its text is redacted. */
export const sessionSchema = z.object({
  /** Null when none could be chosen. */
  project: project.nullable(),
  phase: z.enum(['preparing', 'working', 'checking', 'ended']),
  /** Its project name for `a2a`. */
  bus: z.string().max(300).optional(),
  branch: z.string().max(200).optional(),
  /** Where its kits and logs are, on the worker. */
  folder: z.string().max(4096).optional(),
  /** When the members were started. */
  working_since: z.iso.datetime().optional(),
  members: z.array(sessionMemberSchema).max(TEAM_LIMITS.members),
  /** Whether any member ran on the fallback. */
  uses_fallback: z.boolean(),
  /** The latest refused login, missing CLI or refused model, whether or not there was a fallback to turn to. */
  cli_fault: z.object({ kind: z.enum(['auth', 'setup']), cli: z.string().max(64), reason: text }).optional(),
  /** Sent by members. */
  messages: z.number(),
  last_message_at: z.iso.datetime().optional(),
  /** New in this session, as git counts them. */
  commits: summand,
  /** The commits that this session had to make. */
  target: z.number(),
  /** The newest, each as its short id and subject. */
  commit_lines: listed,
  /** COMMIT: messages that git does not bear out. */
  false_claims: listed,
  deleted_files: listed,
  /** The sum of what is known; null when a model was called and nothing is. */
  cost_usd: summand.min(0).nullable(),
  tests: z.object({ command: text.nullable(), before: testOutcome, after: testOutcome.optional() }).optional(),
  /** Absent while there is no work to account for. `kept` with a `fault` is work that failed a check or a push. */
  work: z
    .object({
      status: z.enum(['pushed', 'kept']),
      is_verified: z.boolean(),
      /** The remote and branch that took it, or the place where it is kept. */
      where: text,
      fault: text.optional(),
    })
    .optional(),
  /** Whatever else a person should know: a failed set-up command, uncommitted edits that were saved. */
  notes: z.array(text).max(TEAM_LIMITS.listed),
  end: z.enum(SESSION_ENDS).optional(),
  /** Why it did not start, or was stopped or lost. */
  reason: text.optional(),
});
export type TeamSession = z.infer<typeof sessionSchema>;

export function blankSession(): TeamSession {
  return {
    project: null,
    phase: 'preparing',
    members: [],
    uses_fallback: false,
    messages: 0,
    commits: 0,
    target: 0,
    commit_lines: [],
    false_claims: [],
    deleted_files: [],
    cost_usd: 0,
    notes: [],
  };
}

/** What a worker tells the orchestrator. `projects` is what it found, and is absent when it could not look. */
export const teamReportSchema = z.object({
  session: sessionSchema,
  projects: z.array(project).max(TEAM_LIMITS.projects).optional(),
});
export type TeamReport = z.infer<typeof teamReportSchema>;

export const sessionViewSchema = sessionSchema.extend(
  runSchema.pick({ job: true, run: true, outcome: true, worker: true, started_at: true, ended_at: true }).shape,
);
export type SessionView = z.infer<typeof sessionViewSchema>;

/** All of a project's sessions, including those that have left the history. */
export const projectTotalsSchema = z.object({
  project,
  sessions: z.number(),
  commits: z.number(),
  cost_usd: z.number(),
  /** Sessions that reported no cost. */
  unknown_cost: z.number(),
  /** Sessions in a row that made no commit. */
  barren: z.number(),
});
export type ProjectTotals = z.infer<typeof projectTotalsSchema>;

export const teamStatusSchema = z.object({
  job: z.string(),
  host: z.string().nullable(),
  paused: z.boolean(),
  last_tick_at: z.string().nullable(),
  next_tick_at: z.string().nullable(),
  /** As of the latest session. */
  projects: z.array(z.string()),
  next_project: z.string().nullable(),
  fallback: z.object({ reason: z.string(), ticks_left: z.number() }).nullable(),
  spend_today: z.object({ usd: z.number(), limit_usd: z.number().nullable() }),
  /** The one in progress, else the latest. */
  session: sessionViewSchema.nullable(),
  findings: z.array(findingSchema),
});
export type TeamStatus = z.infer<typeof teamStatusSchema>;

/** A request to a worker for a session's log, of all members or of one. The reply is that of `tail`. */
export const teamLogRequestSchema = z.object({
  job: z.string().max(64),
  run: z.string().max(100),
  member: z.string().max(64).optional(),
  offset: z.int().min(0),
});

/** A request to a worker to try, as the job's user and at no cost, all that a session needs. */
export const teamProbeRequestSchema = z.object({ job: z.string().max(64) });
export const teamProbeReplySchema = z.object({
  checks: z.array(z.object({ name: z.string(), ok: z.boolean(), detail: z.string(), fix: z.string().optional() })),
});
export type TeamProbeReply = z.infer<typeof teamProbeReplySchema>;
