import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ownProgram, packageRoot } from '@agent-cpr/proc';
import { afterEach, expect, test, vi } from 'vitest';
import { asTyped, cprCommand } from '../../packages/cli/src/invocation.ts';
import { scratch, write } from '../support/scratch.ts';

const [NODE, SCRIPT] = ownProgram('cpr');

afterEach(() => vi.unstubAllEnvs());

function shellWith(folder: string, npm: { npm_command?: string; INIT_CWD?: string } = {}) {
  const node = scratch();
  symlinkSync(NODE, join(node, 'node'));
  vi.stubEnv('PATH', `${folder}:${node}`);
  vi.stubEnv('npm_command', npm.npm_command);
  vi.stubEnv('INIT_CWD', npm.INIT_CWD);
}

function linkIn(folder: string) {
  mkdirSync(folder, { recursive: true });
  symlinkSync(SCRIPT, join(folder, 'cpr'));
  return folder;
}

test('it is cpr only when the cpr on PATH is this one', () => {
  shellWith(linkIn(scratch()));
  expect(cprCommand()).toBe('cpr');
  shellWith(dirname(write(join(scratch(), 'cpr'), '#!/bin/sh', 0o755)));
  expect(cprCommand()).toBe('node bin/cpr.cjs');
});

test('it is npx cpr only where npx finds this package', () => {
  const npxFolder = linkIn(join(scratch(), 'node_modules/.bin'));
  shellWith(npxFolder, { npm_command: 'exec', INIT_CWD: packageRoot() });
  expect(cprCommand()).toBe('npx cpr');
  shellWith(npxFolder, { npm_command: 'exec', INIT_CWD: scratch() });
  expect(cprCommand()).toBe(`node ${SCRIPT}`);
});

test('a next step carries the flags over, without the login, and leaves other words alone', () => {
  shellWith(linkIn(scratch()));
  const flags = { nats: 'nats://ops:p@ss@a:1,token@b:2', config: 'my $&.yaml' };
  expect(asTyped('Run `cpr status rune`, not agent-cpr rune.', flags)).toBe(
    "Run `cpr --nats nats://LOGIN@a:1,LOGIN@b:2 --config 'my $&.yaml' status rune`, not agent-cpr rune.",
  );
});
