import type { Config } from '@agent-cpr/config';
import type { Run } from './attempt.ts';
import { notStarted, type Ending } from './ending.ts';

export function agentsHere({ worker }: Config): string[] {
  return worker.pass_env.slice(0, 0);
}

export function runWithPrompt({ order }: Run): Promise<Ending> {
  return Promise.resolve(notStarted(`This worker runs scripts only, and ${order.job} has a prompt.`));
}
