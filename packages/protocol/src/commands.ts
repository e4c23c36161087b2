import * as z from 'zod';
import { durationSchema } from './duration-schema.ts';
import { withLazySchemas, type SchemaBuilders } from './lazy-schemas.ts';
import { LIMITS } from './limits.ts';
import { isSessionId } from './names.ts';
import * as results from './results.ts';

export interface CommandDefinition {
  summary: string;
  /** `disrupts` stops the gateway or removes data: it is a repair, and runs under the repair lock. */
  effect: 'reads' | 'changes' | 'disrupts';
  /** For a command that does more than read: whether a second call, with the same params, adds nothing to the first. */
  isIdempotent?: boolean;
  params: z.ZodObject;
  /** The param that the CLI takes as an argument; the others are flags. */
  argument?: string;
  result: z.ZodType;
  /** How long a caller waits by default. It covers the worst case with default settings. */
  timeoutMs: number;
  /** Command lines after `cpr`. */
  examples: readonly string[];
}

type Recipe = Omit<CommandDefinition, keyof SchemaBuilders> & SchemaBuilders;

const QUICK_MS = 5000;
const READ_MS = 20_000;
const RESTART_MS = 300_000;
const SESSION_REPAIR_MS = 600_000;

const flag = (help: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean('must be true or false').optional().describe(help);
const text = (help: string): z.ZodOptional<z.ZodString> => z.string('must be text').max(200).optional().describe(help);
const count = (most: number, usual: number, help: string): z.ZodDefault<z.ZodInt> => {
  const rule = `must be a whole number from 1 to ${most}`;
  return z.int(rule).min(1, rule).max(most, rule).default(usual).describe(help);
};

const SESSION_ID_RULE = 'must be an id that the sessions command lists: up to 200 letters, digits and _ . : @ + = -';
const sessionId = (): z.ZodString =>
  z.string(SESSION_ID_RULE).refine(isSessionId, SESSION_ID_RULE).describe('The exact id, as listed by sessions.');

/** Every recovery command. Dispatch, permissions, the client, the CLI and the reference follow from this table. */
export const commands = withLazySchemas({
  ping: {
    summary: "Check that an agent's daemon answers.",
    effect: 'reads',
    params: () => z.object({}),
    result: () => results.pingResult,
    timeoutMs: QUICK_MS,
    examples: ['ping rune', 'ping rune clomp'],
  },
  status: {
    summary: 'Show the state of the gateway, with findings and a next step for each.',
    effect: 'reads',
    params: () => z.object({}),
    result: () => results.statusResult,
    timeoutMs: READ_MS,
    examples: ['status rune', 'status rune --json'],
  },
  'restart-gateway': {
    summary: 'Check the config, restart the gateway, and see the new process stay up.',
    effect: 'disrupts',
    params: () =>
      z.object({
        confirm: z.literal(true).describe('Confirm that the gateway may be stopped.'),
        force: flag('Restart even when the restart budget is spent.'),
      }),
    result: () => results.restartResult,
    timeoutMs: RESTART_MS,
    examples: ['restart-gateway rune --confirm'],
  },
  'kill-session': {
    summary: 'Save one session, then remove it for good. The gateway is stopped meanwhile.',
    effect: 'disrupts',
    isIdempotent: true,
    params: () => z.object({ session_id: sessionId(), dry_run: flag('Say what would go, and change nothing.') }),
    argument: 'session_id',
    result: () => results.killSessionResult,
    timeoutMs: SESSION_REPAIR_MS,
    examples: ['kill-session rune 20261225_112641_ba55e645 --dry-run', 'kill-session rune 20261225_112641_ba55e645'],
  },
  'restore-session': {
    summary: 'Put back a session that kill-session removed. The gateway is stopped meanwhile.',
    effect: 'disrupts',
    isIdempotent: true,
    params: () => z.object({ session_id: sessionId() }),
    argument: 'session_id',
    result: () => results.restoreSessionResult,
    timeoutMs: SESSION_REPAIR_MS,
    examples: ['restore-session rune 20261225_112641_ba55e645'],
  },
  'rollback-config': {
    summary: 'Go back to the last config that ran healthy, keep the rejected one, and restart the gateway.',
    effect: 'disrupts',
    params: () =>
      z.object({
        confirm: z.literal(true).describe('Confirm that the config may be replaced and the gateway stopped.'),
      }),
    result: () => results.rollbackResult,
    timeoutMs: RESTART_MS,
    examples: ['rollback-config rune --confirm'],
  },
  sessions: {
    summary: 'List recent sessions, and flag those that look corrupt, oversized or named in recent errors.',
    effect: 'reads',
    params: () => z.object({ limit: count(LIMITS.sessionsListed, 20, 'How many to list.') }),
    result: () => z.object({ sessions: z.array(results.sessionSchema) }),
    timeoutMs: READ_MS * 2,
    examples: ['sessions rune', 'sessions rune --limit 50'],
  },
  'read-config': {
    summary: "Show the gateway's settings, hiding everything not known to be safe.",
    effect: 'reads',
    params: () => z.object({ section: text('A dotted path, such as platforms.telegram.') }),
    argument: 'section',
    result: () => z.object({ config: z.unknown(), env_names: z.array(z.string()).describe('The names set in .env.') }),
    timeoutMs: READ_MS,
    examples: ['read-config rune', 'read-config rune model'],
  },
  'check-mcp': {
    summary: "Connect to each enabled MCP server in the gateway's environment, and list its tools.",
    effect: 'reads',
    params: () => z.object({ server: text('Check only this server.') }),
    result: () => z.object({ servers: z.array(results.mcpCheckSchema), disabled: z.array(z.string()) }),
    timeoutMs: 90_000,
    examples: ['check-mcp rune', 'check-mcp rune --server notes'],
  },
  logs: {
    summary: "Show the end of the gateway's log, without secrets.",
    effect: 'reads',
    params: () => z.object({ lines: count(LIMITS.logLines, 50, 'How many lines.') }),
    result: () => z.object({ lines: z.array(z.string()), source: z.string().nullable() }),
    timeoutMs: READ_MS,
    examples: ['logs rune', 'logs rune --lines 200'],
  },
  hold: {
    summary: 'Keep the daemon from healing its gateway for a while.',
    effect: 'changes',
    params: () => z.object({ for: durationSchema.prefault('1h').describe('How long, such as 30m.') }),
    result: () => results.holdResult,
    timeoutMs: READ_MS,
    examples: ['hold rune --for 30m'],
  },
  release: {
    summary: 'End a hold.',
    effect: 'changes',
    isIdempotent: true,
    params: () => z.object({}),
    result: () => results.holdResult,
    timeoutMs: READ_MS,
    examples: ['release rune'],
  },
} as const satisfies Record<string, Recipe>);

export type CommandName = keyof typeof commands;
/** Params as a caller writes them. */
export type ParamsInput<Name extends CommandName> = z.input<(typeof commands)[Name]['params']>;
/** Params as a handler gets them: checked, with defaults filled in. */
export type Params<Name extends CommandName> = z.output<(typeof commands)[Name]['params']>;
export type Result<Name extends CommandName> = z.output<(typeof commands)[Name]['result']>;

export const COMMAND_NAMES = Object.keys(commands) as CommandName[];

export function isCommandName(name: string): name is CommandName {
  return Object.hasOwn(commands, name);
}

/** The commands that stop the gateway. */
export type RepairName = {
  [Name in CommandName]: (typeof commands)[Name] extends { effect: 'disrupts' } ? Name : never;
}[CommandName];

export function isRepairName(name: string): name is RepairName {
  return isCommandName(name) && commands[name].effect === 'disrupts';
}
