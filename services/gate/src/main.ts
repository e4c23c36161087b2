import { runService } from '@agent-cpr/runtime';
import { startGate } from './start.ts';
import { runUnderSudo } from './sudo.ts';

export function main(args: string[]): Promise<never> {
  return args[0] === 'sudo' ? runUnderSudo(args.slice(1)) : runService('gate', args, startGate);
}
