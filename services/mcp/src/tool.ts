import { ROUTES, type Client } from '@agent-cpr/client';
import type { Config } from '@agent-cpr/config';
import { isName, NAME_RULE } from '@agent-cpr/protocol';
import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod';

export interface Link {
  client: Client;
  config: Config;
}

export interface ToolContext extends Link {
  timeoutMs: number | undefined;
  signal: AbortSignal;
  tell: (progress: string) => void;
}

export interface ToolOutcome {
  value: object;
  isError: boolean;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  hints: ToolAnnotations;
  /** Strict: a misspelt `dry_run` that was ignored would remove a session. */
  input: Input;
  /** Fields of the structured result, besides `ok` and `error`. */
  output: z.ZodRawShape;
  /** Gets the arguments as they were sent, once they have passed `input`. */
  run(args: z.input<Input>, context: ToolContext): Promise<ToolOutcome>;
}

export const agentArgument: z.ZodString = z
  .string("must be an agent's name")
  .refine(isName, `must be ${NAME_RULE}`)
  .describe("The agent's name, as the fleet tool lists it.");

export const jobArgument: z.ZodString = z
  .string("must be a job's name")
  .refine(isName, `must be ${NAME_RULE}`)
  .describe("The job's name.");

export const viaArgument = z.enum(ROUTES).optional();
