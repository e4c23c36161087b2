import * as z from 'zod';
import { parseJson } from './json.ts';
import { GATEWAY_STATES } from './results.ts';

const ANNOUNCEMENT_BYTES_MAX = 32 * 1024;
export const PEERS_MAX = 200;

/** What a daemon publishes on `mesh.beat.<name>`. */
export const heartbeatSchema = z.lazy(() =>
  z.object({
    agent: z.string().max(64),
    version: z.string().max(64),
    host: z.string().max(255),
    /** With `pid` and `start_ticks`, it tells two daemons of one name apart. */
    boot_id: z.string().max(64),
    /** Where `pid` is valid. */
    pid_namespace: z.string().max(64).optional(),
    pid: z.int().positive(),
    start_ticks: z.number(),
    uptime_s: z.number(),
    /** By the daemon's own clock. */
    at: z.string().max(40),
    /** When the next beat is due. */
    every_s: z.number().positive().max(3600),
    /** As last checked. Null before the first check. */
    gateway: z
      .object({
        state: z.enum(GATEWAY_STATES),
        pid: z.number().nullable(),
        uptime_s: z.number().nullable(),
        /** The first finding, when all is not well. */
        problem: z.string().max(500).optional(),
      })
      .nullable(),
    heals: z.boolean(),
    held_until: z.string().max(40).nullable(),
    /** The peers that it watches, each with when it was last heard. */
    peers: z.record(z.string().max(64), z.object({ last_seen: z.string().max(40).nullable(), left: z.boolean() })),
    /** An incident that this daemon has no alert target for, so that its watchers report it. */
    unreported: z.string().max(500).optional(),
    /** It has heard an orchestrator lead, and that one was not stopped on purpose. */
    expects_leader: z.boolean().optional(),
    /** Set on its last beat: someone stopped the daemon, or its host is shutting down. */
    leaving: z.enum(['stopped', 'shutdown']).optional(),
  }),
);
export type Heartbeat = z.infer<typeof heartbeatSchema>;

/** What the leading orchestrator publishes on `mesh.leader`. */
export const leaderBeatSchema = z.lazy(() =>
  z.object({
    host: z.string().max(255),
    every_s: z.number().positive().max(3600),
    lease_s: z.number().positive().max(3600),
    /** On its last beat, when it is stopped on purpose. */
    leaving: z.boolean().optional(),
  }),
);
export type LeaderBeat = z.infer<typeof leaderBeatSchema>;

/** What a watcher publishes on `mesh.watch.<peer>.<watcher>`, so that only one of them alerts. */
export const stanceSchema = z.lazy(() =>
  z.object({
    stance: z.enum(['offers', 'alerting', 'alerted']),
    every_s: z.number().positive().max(3600),
  }),
);
export type Stance = z.infer<typeof stanceSchema>;

/** Reads a message that anyone on the mesh may have sent. Undefined when it is too large, or not of that form. */
export function readAnnouncement<Value>(schema: z.ZodType<Value>, data: Uint8Array): Value | undefined {
  return data.length <= ANNOUNCEMENT_BYTES_MAX
    ? schema.safeParse(parseJson(new TextDecoder().decode(data))).data
    : undefined;
}
