import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunResult } from '@agent-cpr/proc';

// What gitleaks and the user's own check have in common.

export const TIMEOUT_MS = 30_000;

export async function inEmptyFolder(parent: string, use: (folder: string) => Promise<void>): Promise<void> {
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(parent, 'scan-'));
  await use(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

export function howItEnded({ timedOut, exitCode }: RunResult): string {
  if (timedOut) return `took over ${TIMEOUT_MS / 1000}s`;
  return exitCode === undefined ? 'did not start, or was killed' : `exited with ${exitCode}`;
}
