import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { shellQuote } from '@agent-cpr/proc';
import { VERSION } from '@agent-cpr/protocol';
import type { Machine } from './machine.ts';

/** A copy of the machine's package, in a folder of its own, that calls itself `version`. */
export function release(box: Machine, version: string) {
  const root = join(dirname(box.root), `agent-cpr ${version}`);
  execFileSync('cp', ['-a', box.root, root]);
  const bundles = readdirSync(join(root, 'dist')).map((name) => join(root, 'dist', name));
  for (const file of [join(root, 'package.json'), ...bundles.filter((name) => name.endsWith('.cjs'))])
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll(`"${VERSION}"`, `"${version}"`));
  // V8 knows a bundle only by its length, and would take the old version from the cache.
  for (const cache of bundles.filter((name) => name.endsWith('.cache'))) writeFileSync(cache, 'stale');

  const command = `${shellQuote(box.node)} ${shellQuote(join(root, 'bin/cpr.cjs'))}`;
  const cpr = async (words: string) => JSON.parse((await box.attempt(`${command} ${words} --json`)).stdout);
  /** As npm does it: the files of the machine's own package go, and these come. */
  const installInPlace = () => {
    rmSync(box.root, { recursive: true });
    execFileSync('cp', ['-a', root, box.root]);
  };
  return { root, command, cpr, installInPlace };
}
