// npm runs this after an install and before a pack. It is plain JavaScript because it may have to install the compiler.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';

const { env } = process;
const root = process.cwd();
const node = (...args) => execFileSync(process.execPath, args, { stdio: ['ignore', 2, 2] });

// The first `npx cpr` in a clone links it, and so runs this. A build would replace the files of a mesh that is running.
if (env.npm_command === 'exec' && existsSync('dist/launch.cjs')) process.exit(0);

// In a global install from git, npm's inner install inherits --global, and leaves the clone without devDependencies.
if (!existsSync('node_modules/esbuild'))
  node(
    env.npm_execpath,
    'ci',
    '--global=false',
    '--location=project',
    '--prefix',
    root,
    '--include=dev',
    '--ignore-scripts',
  );

node('node_modules/tsx/dist/cli.mjs', 'scripts/build.ts');

// That inner install also links the global folder to this clone, which npm is about to delete.
const slot = join(env.npm_config_global_prefix ?? '', 'lib/node_modules', env.npm_package_name);
const linksHere = lstatSync(slot, { throwIfNoEntry: false })?.isSymbolicLink() && realpathSync(slot) === root;
if (basename(root).startsWith('git-clone') && !env._PACOTE_NO_PREPARE_ && linksHere) {
  unlinkSync(slot);
  mkdirSync(slot);
}
