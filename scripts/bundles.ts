import { existsSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type BuildOptions } from 'esbuild';
import { loadBundle } from '../services/launcher/src/main.ts';

export const ROOT: string = fileURLToPath(new URL('..', import.meta.url));

/** One bundle per kind of process, so that each loads only what it needs. */
const PROGRAMS: Record<string, string> = {
  cpr: 'packages/cli/src/main.ts',
  'agent-cpr': 'services/cpr/src/main.ts',
  task: 'services/cpr/src/tasks/main.ts',
  practice: 'services/practice/src/main.ts',
};

const COMMON: BuildOptions = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  target: 'node20',
  external: ['better-sqlite3'],
  logLevel: 'warning',
};

export async function buildBundles(): Promise<void> {
  const programs = Object.entries(PROGRAMS).filter(([, entry]) => existsSync(join(ROOT, entry)));
  await build({
    ...COMMON,
    entryPoints: { launch: 'services/launcher/src/main.ts', ...Object.fromEntries(programs) },
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
    minifyWhitespace: true,
    minifySyntax: true,
    // A script run through node:vm has no import().
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__moduleUrl' },
    banner: { js: '"use strict";const __moduleUrl=require("node:url").pathToFileURL(__filename).href;' },
  });
  for (const [name] of programs) writeCodeCache(join(ROOT, 'dist', `${name}.cjs`));
  if (existsSync(join(ROOT, 'packages/client/src/index.ts')))
    await build({
      ...COMMON,
      entryPoints: ['packages/client/src/index.ts'],
      outfile: 'dist/index.js',
      format: 'esm',
      banner: {
        js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
      },
    });
}

function writeCodeCache(file: string): void {
  writeFileSync(`${file}.cache`, loadBundle(file, createRequire(file)).script.createCachedData());
}
