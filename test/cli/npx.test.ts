import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';
import { scratch, write } from '../support/scratch.ts';

test.for([
  ['a built clone is run as it is', 'dist/launch.cjs', false],
  ['a clone with no build is built', 'dist/other', true],
] as const)('under npx, %s', async ([, file, isBuilt]) => {
  const clone = scratch();
  const manifest = {
    name: 'clone',
    version: '1.0.0',
    bin: { cpr: 'cpr.js' },
    scripts: { prepare: 'node prepare.mjs' },
  };
  write(join(clone, 'package.json'), JSON.stringify(manifest));
  cpSync(join(ROOT, 'scripts/prepare.mjs'), join(clone, 'prepare.mjs'));
  write(join(clone, 'cpr.js'), `#!${process.execPath}\nconsole.log(require('fs').existsSync('built'));`, 0o755);
  write(join(clone, 'node_modules/tsx/dist/cli.mjs'), "(await import('fs')).writeFileSync('built', '');");
  for (const name of ['node_modules/esbuild/index.js', file]) write(join(clone, name), '');

  const env = { PATH: process.env.PATH, HOME: scratch() };
  const { stdout } = await execa('npx', ['--offline', 'cpr'], { cwd: clone, env, extendEnv: false });
  expect(stdout).toBe(String(isBuilt));
});
