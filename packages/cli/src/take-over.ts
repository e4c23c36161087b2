import { createRequire } from 'node:module';
import { join } from 'node:path';
import { packageRoot } from '@agent-cpr/proc';

interface Launcher {
  launch(name: string, args: string[]): void;
}

/** Hands this process to a bundle of its own, which ends it. So the pid and the signals are that program's. */
export function takeOver(
  name: 'mcp' | 'orchestrator' | 'worker' | 'bridge' | 'gate' | 'web',
  flags: Record<string, string | number | boolean | undefined>,
): Promise<void> {
  const args = Object.entries(flags).flatMap(([flag, value]) => {
    if (value === undefined || value === false) return [];
    return value === true ? `--${flag}` : `--${flag}=${value}`;
  });
  return launchInPlace(name, args);
}

export function launchInPlace(name: string, args: string[]): Promise<void> {
  const launcher = join(packageRoot(), 'dist', 'launch.cjs');
  (createRequire(import.meta.url)(launcher) as Launcher).launch(name, args);
  return new Promise<void>(() => undefined);
}
