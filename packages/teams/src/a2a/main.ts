import { VERSION } from '@agent-cpr/protocol';
import { runProgram, STDOUT, write } from './stdio.ts';

export function main(): Promise<void> {
  return runProgram('a2a', () => write(STDOUT, `a2a v${VERSION}\n`));
}
