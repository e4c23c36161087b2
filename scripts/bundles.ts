import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type BuildOptions } from 'esbuild';
import { rewriteAsAscii } from './bundling/ascii.ts';
import { writeCodeCache, type Rehearsal } from './bundling/code-cache.ts';
import { loadOnFirstUse } from './bundling/on-first-use.ts';
import { buildPage } from './bundling/page.ts';

export const ROOT: string = fileURLToPath(new URL('..', import.meta.url));

/** One bundle per kind of process, so that each loads only what it needs. */
const PROGRAMS: Record<string, string> = {
  cpr: 'packages/cli/src/main.ts',
  recovery: 'packages/cli/src/recovery/main.ts',
  'agent-cpr': 'services/cpr/src/main.ts',
  task: 'services/cpr/src/tasks/main.ts',
  mcp: 'services/mcp/src/main.ts',
  orchestrator: 'services/orchestrator/src/main.ts',
  worker: 'services/worker/src/main.ts',
  bridge: 'services/bridge/src/main.ts',
  gate: 'services/gate/src/main.ts',
  web: 'services/web/src/main.ts',
  publish: 'packages/cli/src/publish/main.ts',
  sweep: 'services/worker/src/sweep-main.ts',
  practice: 'services/practice/src/main.ts',
  a2a: 'packages/teams/src/a2a/main.ts',
  'a2a-spawn': 'packages/teams/src/a2a/spawn/main.ts',
};

const REHEARSALS: Record<string, Rehearsal> = {
  cpr: { args: ['ping', 'rune'] },
  recovery: { args: ['ping', 'rune'] },
  a2a: { args: ['send', 'bob', 'hello', '--from', 'alice', '--project', 'trial'] },
  'agent-cpr': { args: ['--once'], input: '{"command": "ping"}' },
};

const COMMON: BuildOptions = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  target: 'node20',
  external: ['better-sqlite3'],
  logLevel: 'warning',
};

const COMMON_JS: BuildOptions = {
  ...COMMON,
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  minify: true,
  // A script run through node:vm has no import().
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': '__meta.url' },
  banner: { js: '"use strict";const __meta={get url(){return require("node:url").pathToFileURL(__filename).href}};' },
};

export async function buildBundles(): Promise<void> {
  await buildPage(ROOT);
  const programs = Object.entries(PROGRAMS);
  // V8 keeps a bundle's whole text in memory, so execa, which is large and seldom needed, has a file of its own.
  await build({ ...COMMON_JS, entryPoints: { launch: 'services/launcher/src/main.ts', execa: 'execa' } });
  await build({
    ...COMMON_JS,
    entryPoints: Object.fromEntries(programs),
    external: ['better-sqlite3', './execa.cjs'],
    // yaml's build for Node is CommonJS, which cannot be pruned, and reads the environment for each token.
    alias: { execa: './execa.cjs', yaml: './node_modules/yaml/browser/index.js' },
    inject: ['scripts/bundling/zod-settings.ts', 'scripts/bundling/steady-clock.ts'],
    plugins: [loadOnFirstUse],
  });
  for (const [name] of programs) rewriteAsAscii(join(ROOT, 'dist', `${name}.cjs`));
  await Promise.all(programs.map(([name]) => writeCodeCache(join(ROOT, 'dist', `${name}.cjs`), REHEARSALS[name])));
  await build({
    ...COMMON,
    entryPoints: ['packages/client/src/library.ts'],
    outfile: 'dist/index.js',
    format: 'esm',
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
  });
}
