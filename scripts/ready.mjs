// Makes a fresh clone ready for `npm start` or `npm test`: installs what is missing, and builds what is out of date.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

function npm(why, ...args) {
  console.error(why);
  const { status } = spawnSync(process.execPath, [process.env.npm_execpath, ...args], { stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`\`npm ${args.join(' ')}\` failed; its reason is above. Compiling SQLite needs python3, make and g++.`);
  process.exit(status ?? 1);
}

if (Number.parseInt(process.versions.node, 10) < 20) {
  console.error(`agent-cpr needs Node 20 or later, and this is ${process.version}. Install a newer Node.`);
  process.exit(2);
}

if (!modifiedMs('node_modules/esbuild') || !modifiedMs('node_modules/.package-lock.json'))
  npm('Installing dependencies. Compiling SQLite can take a few minutes, once.', 'ci', '--include=dev');

const builtMs = modifiedMs('dist/launch.cjs');
if (['package.json', ...filesIn('packages'), ...filesIn('services')].some((path) => modifiedMs(path) > builtMs))
  npm('Building.', 'run', 'build');
