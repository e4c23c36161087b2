import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';
import { account } from './processes.ts';
import { scratch } from './scratch.ts';

type Caps = { heapMb?: number; cpuSeconds?: number };

/**
 * A Node command line, such as `ownProgram('cpr')`, under a cap on its heap and its processor time.
 * Processor time does not grow on a busy machine, so the cap only stops work that is out of all proportion.
 */
export function capped([node, ...args]: string[], { heapMb = 256, cpuSeconds = 30 }: Caps = {}) {
  return ['prlimit', `--cpu=${cpuSeconds}`, '--core=0', node, `--max-old-space-size=${heapMb}`, ...args];
}

const RUNNER = `
const outcomes = {};
for (const [name, open] of Object.entries(cases)) {
  console.error('case:', name);
  try {
    outcomes[name] = { value: await open() };
  } catch (error) {
    outcomes[name] = error.name === 'MeshError' ? { refusal: error.message + ' ' + (error.nextStep ?? '') } : { crash: String(error.stack) };
  }
}
console.log(JSON.stringify(outcomes));`;

/**
 * Runs TypeScript in a capped process, in an empty home. The source imports as a file in the project's root would,
 * and defines `cases`, an object of functions. Each gives `{ value }`, or `{ refusal }` for a MeshError.
 * Any other exception fails the test, as does reaching a cap.
 */
export async function runCapped(source: string, caps: Caps = {}) {
  const folder = scratch();
  const outfile = join(folder, 'cases.mjs');
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  await build({
    stdin: { contents: source + RUNNER, loader: 'ts', resolveDir: ROOT },
    absWorkingDir: ROOT,
    tsconfig: join(ROOT, 'tsconfig.json'),
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    external: ['better-sqlite3'],
    banner: { js: 'import{createRequire as __require_}from"node:module";const require=__require_(import.meta.url);' },
  });
  const { status, signal, stdout, stderr } = await account().start(capped([process.execPath, outfile], caps)).ended;
  expect({ status, signal }, stderr.slice(stderr.lastIndexOf('case:')).slice(0, 2000)).toEqual({
    status: 0,
    signal: null,
  });
  const outcomes: Record<string, { value?: unknown; refusal?: string; crash?: string }> = JSON.parse(stdout);
  expect(Object.entries(outcomes).filter(([, { crash }]) => crash)).toEqual([]);
  return outcomes;
}
