import { connectWith, refuseInsideRun, type Cron, type CronOptions, type Teams } from '@agent-cpr/client';
import { isName, MeshError, NAME_RULE } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf, type Globals } from '../globals.ts';

export interface Session {
  cron: Cron;
  team: Teams;
  globals: Globals;
  options: CronOptions;
}

export async function openSession(command: Command, intent: 'reads' | 'changes'): Promise<Session> {
  if (intent === 'changes') refuseInsideRun();
  const globals = globalsOf(command);
  // A lazy client dials again after losing the server, which lets a wait outlast a restart.
  const { cron, team } = await connectWith(await configOf(command), { lazy: true });
  return { cron, team, globals, options: { timeoutMs: globals.timeout } };
}

/** The command's first argument, as the name of a job. */
export function jobOf({ args: [job = ''] }: Command): string {
  return requireJobName(job);
}

export function requireJobName(job: string): string {
  if (isName(job)) return job;
  throw new MeshError('usage', `${JSON.stringify(job)} cannot be a job's name.`, {
    nextStep: `A name is ${NAME_RULE}.`,
  });
}

/** A fault in what the user wrote exits with 2, whoever finds it. */
export function rethrowAsUsage(error: unknown): never {
  if (!(error instanceof MeshError && error.code === 'bad_request')) throw error;
  throw new MeshError('usage', error.message, { nextStep: error.nextStep, cause: error });
}
