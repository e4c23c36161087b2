import { runService } from '@agent-cpr/runtime';
import { startGate } from './start.ts';

export function main(args: string[]): Promise<never> {
  return runService('gate', args, startGate);
}
