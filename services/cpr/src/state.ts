import { join } from 'node:path';
import { agentStateFolder, type Config } from '@agent-cpr/config';
import { RecordFile } from '@agent-cpr/files';
import type { Unit } from '@agent-cpr/proc';
import { COMMAND_NAMES, isRepairName, repairSchema, REPLY_CODES, type Finding } from '@agent-cpr/protocol';
import * as z from 'zod';

/** A stored time that can be shown as a date. */
export const epochMs = z.number().min(0).max(Date.UTC(9999, 0));

const processId = z.object({ pid: z.number(), startTicks: z.number() });

export const outcomeSchema = z.union([
  z.object({ ok: z.literal(true), result: z.unknown() }),
  z.object({
    ok: z.literal(false),
    error: z.object({
      code: z.enum(REPLY_CODES),
      message: z.string(),
      next_step: z.string().optional(),
      log: z.array(z.string()).optional(),
    }),
  }),
]);
export type Outcome = z.infer<typeof outcomeSchema>;

const intentSchema = z.object({
  command: z.enum(COMMAND_NAMES.filter(isRepairName)),
  sender: z.string(),
  id: z.string().optional(),
  label: z.string().optional(),
  startedMs: epochMs,
  /** Whether the gateway is to be running at the end. */
  shouldRun: z.boolean(),
  old: processId.optional(),
  launched: processId.optional(),
  surroundings: z.object({ env: z.record(z.string(), z.string().optional()), cwd: z.string().optional() }),
  session: z.object({ id: z.string(), backupFile: z.string() }).optional(),
  rollback: z.object({ changes: z.array(z.string()), rejected: z.array(z.string()) }).optional(),
  warnings: z.array(z.string()),
  /** Set once the work between the stop and the start is over. */
  changed: outcomeSchema.optional(),
});
/** A repair that has begun. Whoever finds one without its lock held finishes it. */
export type Intent = z.infer<typeof intentSchema>;

const ledgerSchema = z.object({
  restartsAtMs: z.array(z.number()),
  last: z
    .object({
      repair: repairSchema,
      outcome: outcomeSchema,
      started: processId.extend({ bootId: z.string() }).optional(),
    })
    .optional(),
});
export type Ledger = z.infer<typeof ledgerSchema>;

/** What a daemon keeps on disk. `--once` and the repair process share it. */
export interface State {
  folder: string;
  /** These two change only under the repair lock. */
  intent: RecordFile<Intent>;
  ledger: RecordFile<Ledger>;
  /** Present from a failed start until the gateway is next seen well. */
  leftDown: RecordFile<{ atMs: number }>;
  hold: RecordFile<{ untilMs: number }>;
  unit: RecordFile<Unit>;
}

export function openState({ paths, name }: Config): State {
  const folder = agentStateFolder(paths.stateDir, name);
  const record = <Value extends object>(file: string, schema: z.ZodType<Value>): RecordFile<Value> =>
    new RecordFile(join(folder, file), schema);
  return {
    folder,
    intent: record('repair.json', intentSchema),
    ledger: record('ledger.json', ledgerSchema),
    leftDown: record('left-down.json', z.object({ atMs: z.number() })),
    hold: record('hold.json', z.object({ untilMs: epochMs })),
    unit: record('unit.json', z.object({ name: z.string(), scope: z.enum(['user', 'system']) })),
  };
}

export function stateProblems({ intent, ledger, leftDown, hold, unit }: State): string[] {
  return [intent, ledger, leftDown, hold, unit].flatMap(({ problem }) => problem ?? []);
}

export function stateFinding({ folder }: State, message: string): Finding {
  const nextStep = `Check the free space and the files in ${folder}.`;
  return { code: 'state_problem', severity: 'warning', message, next_step: nextStep };
}

export async function heldUntil({ hold }: State): Promise<string | null> {
  const untilMs = (await hold.read())?.untilMs ?? 0;
  return untilMs > Date.now() ? new Date(untilMs).toISOString() : null;
}
