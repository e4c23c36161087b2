import * as z from 'zod';

export const GATEWAY_STATES = ['running', 'degraded', 'unresponsive', 'dead', 'stopped', 'absent'] as const;
export type GatewayState = (typeof GATEWAY_STATES)[number];

// The larger schemas are lazy: building them all would slow the start of every command.

const time = z.string().describe('ISO 8601, UTC');

export const findingSchema = z.lazy(() =>
  z.object({
    code: z.string(),
    severity: z.enum(['info', 'warning', 'critical']),
    message: z.string(),
    next_step: z.string().optional(),
  }),
);
export type Finding = z.infer<typeof findingSchema>;

export const gatewayFindingSchema = z.lazy(() =>
  findingSchema.unwrap().extend({
    blocks_restart: z.boolean().optional().describe('True when a restart would be refused until this is mended.'),
  }),
);
export type GatewayFinding = z.infer<typeof gatewayFindingSchema>;

export const repairSchema = z.lazy(() =>
  z.object({
    command: z.string(),
    sender: z.string(),
    outcome: z.enum(['running', 'ok', 'failed']),
    started_at: time,
    ended_at: time.optional(),
    message: z.string().optional(),
    old_pid: z.number().nullable().optional(),
    new_pid: z.number().optional(),
  }),
);
export type Repair = z.infer<typeof repairSchema>;

export const pingResult = z.object({ version: z.string(), host: z.string(), pid: z.number(), uptime_s: z.number() });

export const statusResult = z.lazy(() =>
  z.object({
    gateway: z.object({
      kind: z.string(),
      state: z.enum(GATEWAY_STATES),
      pid: z.number().nullable(),
      uptime_s: z.number().nullable(),
      responsive: z.boolean().nullable().describe('Null without a health signal.'),
      unit: z.string().nullable(),
      home: z.string().nullable(),
    }),
    platforms: z.record(z.string(), z.string()),
    mcp: z.object({ configured: z.number(), enabled: z.number(), source: z.literal('config') }),
    findings: z.array(gatewayFindingSchema),
    restarts: z.object({ used: z.number(), limit: z.number(), per_s: z.number() }),
    last_repair: repairSchema.nullable(),
    held_until: time.nullable(),
    // Added fields are optional, so that the reply of a daemon one release older still reads as a result.
    heals: z.boolean().optional().describe('Whether the daemon restarts a dead or unresponsive gateway by itself.'),
    plain_callers: z
      .array(z.object({ source: z.string().nullable(), commands: z.array(z.string()), last_at: time }))
      .optional()
      .describe('Who used the plain subject in the last 7 days, by the label that they gave.'),
  }),
);

export const restartResult = z.lazy(() =>
  z.object({
    old_pid: z.number().nullable(),
    new_pid: z.number(),
    took_ms: z.number(),
    killed: z.boolean().describe('The old process outlasted stop_grace and got SIGKILL.'),
    warnings: z.array(z.string()),
  }),
);

export const rollbackResult = z.lazy(() =>
  restartResult.unwrap().extend({
    changes: z.array(z.string()).describe('What was undone, without secrets.'),
    rejected: z.array(z.string()).describe('Where the replaced files are kept.'),
  }),
);

const gatewayAfterRepair = {
  gateway: z.object({ restarted: z.boolean(), pid: z.number().nullable() }),
  warnings: z.array(z.string()),
};

export const killSessionResult = z.lazy(() =>
  z.object({
    session_id: z.string(),
    dry_run: z.boolean(),
    messages_deleted: z.number().describe('0 in a dry run.'),
    messages: z.number().describe('How many the session holds.'),
    backup: z.string().nullable().describe('Null in a dry run.'),
    files: z.array(z.string()),
    routes: z.array(z.string()).describe('The chats that pointed at the session.'),
    children: z.array(z.string()).describe('Sessions that are kept, and lose it as their parent.'),
    ...gatewayAfterRepair,
  }),
);

export const restoreSessionResult = z.lazy(() =>
  z.object({
    session_id: z.string(),
    messages_restored: z.number(),
    backup: z.string(),
    ...gatewayAfterRepair,
  }),
);

export const sessionSchema = z.lazy(() =>
  z.object({
    id: z.string(),
    source: z.string().nullable(),
    messages: z.number(),
    last_active: time.nullable(),
    problems: z.array(z.enum(['corrupt', 'oversized', 'in_recent_errors'])),
    evidence: z.array(z.string()).describe('One line for each problem. Never message text.'),
  }),
);
export type SessionSummary = z.infer<typeof sessionSchema>;

export const mcpCheckSchema = z.lazy(() =>
  z.object({
    name: z.string(),
    transport: z.enum(['stdio', 'http', 'sse']),
    ok: z.boolean(),
    tools: z.number().nullable(),
    latency_ms: z.number(),
    error: z.string().nullable(),
    failure: z.enum(['auth', 'refused', 'timeout', 'missing_binary', 'exited', 'config', 'protocol']).nullable(),
    target: z.string().nullable().describe('The resolved program, or the scheme, host and port.'),
    next_step: z.string().optional(),
  }),
);
export type McpCheck = z.infer<typeof mcpCheckSchema>;

export const holdResult = z.object({ held_until: time.nullable() });
