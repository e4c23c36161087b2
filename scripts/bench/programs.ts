import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathsFor } from '@agent-cpr/config';
import { findSystemProgram } from '@agent-cpr/proc';
import { cachedNatsServer } from '../../packages/setup/src/nats-server.ts';
import { ROOT } from '../bundles.ts';

export const baselineFile = (name: string): string => join(ROOT, 'scripts/bench/baselines', name);

export async function natsServer(): Promise<string> {
  return findSystemProgram('nats-server') ?? cachedNatsServer(pathsFor(process.env).cacheDir, { say: console.error });
}

/** The system's own Python if there is one. Never a version manager's shim, which would add its own start-up. */
export function python(): string {
  const found = findSystemProgram('/usr/bin/python3') ?? findSystemProgram('python3');
  if (!found) throw new Error('The baselines need python3. Install it.');
  return execFileSync(found, ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
}
