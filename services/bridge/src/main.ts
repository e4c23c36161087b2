import { runService } from '@agent-cpr/runtime';
import { startBridge } from './start.ts';

export function main(args: string[]): Promise<never> {
  return runService('bridge', args, startBridge);
}
