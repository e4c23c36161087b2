import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findSystemProgram } from '@agent-cpr/proc';
import type { TestContext } from 'vitest';

/** The path of a program that the test needs. Without it the test is skipped, or fails in CI. */
export function needProgram(context: Pick<TestContext, 'skip'>, name: string) {
  const path = findSystemProgram(name);
  if (path) return path;
  if (process.env.CI) throw new Error(`${name} is missing: .ci/run should install it.`);
  return context.skip(`${name} is not installed`);
}

/** The folder of sample data from real programs. Without SAMPLES_DIR the test is skipped. */
export function needSamples(context: Pick<TestContext, 'skip'>) {
  return process.env.SAMPLES_DIR || context.skip('SAMPLES_DIR is not set');
}

/** The same, for a program that .ci/run installs in the folder that OPS_PROGRAMS names. */
export function needOpsProgram(context: Pick<TestContext, 'skip'>, name: string) {
  const installed = join(process.env.OPS_PROGRAMS ?? '/nonexistent', 'bin', name);
  return existsSync(installed) ? installed : needProgram(context, name);
}
