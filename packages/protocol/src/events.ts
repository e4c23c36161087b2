import * as z from 'zod';

export const EVENT_MESSAGE_CHARS_MAX = 2000;

/** One thing that happened. It is a line in its host's record, and a message on `mesh.event.<source>.<kind>`. */
export const eventSchema = z.lazy(() =>
  z.object({
    id: z.string().max(64),
    at: z.string().max(40),
    /** The agent on whose host it happened. */
    source: z.string().max(64),
    /** `command`, `state`, `incident`, `alert` or `config`. Later versions may add kinds. */
    kind: z.string().regex(/^[a-z-]{1,32}$/),
    message: z.string().max(EVENT_MESSAGE_CHARS_MAX),
    command: z.string().max(64).optional(),
    /** Who asked: a proven name, `unproven`, `local`, or `NAME (healing)`. */
    sender: z.string().max(80).optional(),
    /** The request's `source`, which proves nothing. */
    label: z.string().max(64).optional(),
    /** `ok` or an error code for a command; `opened`, `escalated` or `cleared` for an incident; the new state for a state. */
    outcome: z.string().max(32).optional(),
  }),
);
export type MeshEvent = z.infer<typeof eventSchema>;
