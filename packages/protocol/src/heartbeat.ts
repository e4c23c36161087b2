import * as z from 'zod';

export const HEARTBEAT_BYTES_MAX = 4096;

/** What a daemon publishes on `mesh.beat.<name>`. */
export const heartbeatSchema = z.object({
  agent: z.string().max(64),
  version: z.string().max(64),
  host: z.string().max(255),
  /** With `pid` and `start_ticks`, it tells two daemons of one name apart. */
  boot_id: z.string().max(64),
  pid: z.int().positive(),
  start_ticks: z.number(),
  uptime_s: z.number(),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;
