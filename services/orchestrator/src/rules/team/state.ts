import { placeSchema, projectTotalsSchema, sessionSchema } from '@agent-cpr/calls';
import * as z from 'zod';

/** The part of a team job's state that outlives its sessions. */
export const rotationSchema = z.object({
  place: placeSchema,
  /** The sessions in a row on `place.project`, and their commits. */
  visit: z.object({ sessions: z.number(), commits: z.number() }),
  projects: z.array(z.string()),
  totals: z.array(projectTotalsSchema),
  /** The session in progress, else the last. */
  latest: z.object({ number: z.number(), run: z.string(), session: sessionSchema }).optional(),
  /** Set by the run with this number. It lasts until a session works on the first choice. */
  fallback: z
    .object({ kind: z.enum(['auth', 'setup']), reason: z.string(), ticks: z.number(), number: z.number() })
    .optional(),
  /** The run whose end must not move the place, because a person has set it meanwhile. */
  placedDuring: z.number().optional(),
  /** Ticks since a project was last changed or committed to. */
  stillTicks: z.number(),
  /** Ticks since members were last at work. */
  idleTicks: z.number(),
  /** The ids of the concerns that a person has been told of. */
  told: z.array(z.string()),
  /** What the target `all` meant when a session last ended. */
  all: z.array(z.string()),
});
export type Rotation = z.infer<typeof rotationSchema>;

export function freshRotation(): Rotation {
  return {
    place: { project: null, moves_on: false },
    visit: { sessions: 0, commits: 0 },
    projects: [],
    totals: [],
    stillTicks: 0,
    idleTicks: 0,
    told: [],
    all: [],
  };
}
