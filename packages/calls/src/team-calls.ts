import { nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { CallDefinition } from './definition.ts';
import { jobSchema } from './job.ts';
import {
  placeSchema,
  projectTotalsSchema,
  sessionViewSchema,
  teamReportSchema,
  teamStatusSchema,
} from './team-session.ts';

const job = nameSchema.describe("The team job's name.");

export const teamCalls = {
  'team-status': {
    summary: "Show each team's rotation and its current or latest session.",
    access: 'read',
    params: z.object({ job: job.optional() }),
    result: z.object({ teams: z.array(teamStatusSchema) }),
  },
  'team-history': {
    summary: "List a team's sessions, the newest first, and the totals of each project.",
    access: 'read',
    params: z.object({
      job,
      project: z.string().max(255).optional(),
      limit: z.int().min(1).max(200).default(20),
    }),
    result: z.object({ sessions: z.array(sessionViewSchema), projects: z.array(projectTotalsSchema) }),
  },
  'team-place': {
    summary: "Set where a team's rotation goes on, once any session in progress has ended.",
    access: 'change',
    params: z.object({ job, ...placeSchema.partial().shape, use_fallback: z.boolean().optional() }),
    result: teamStatusSchema,
  },
  'team-progress': {
    summary: 'Say how a session is going: when something changes, and at least every 15 seconds.',
    access: 'work',
    params: teamReportSchema.extend({ job, token: z.string().max(64) }),
    result: z.object({}),
  },
  'team-spec': {
    summary: 'Give a team job that is placed on the calling worker.',
    access: 'work',
    params: z.object({ job }),
    result: z.object({ spec: jobSchema }),
  },
  'claim-bus': {
    summary: 'Become the one worker that keeps an a2a project, or learn which does. With release, give it up.',
    access: 'work',
    params: z.object({ key: z.string().regex(/^[\w-]{1,64}$/), release: z.boolean().optional() }),
    result: z.object({ worker: z.string().nullable() }),
  },
} as const satisfies Record<string, CallDefinition>;
