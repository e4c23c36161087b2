import { join } from 'node:path';
import { run } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';
import { account } from '../support/processes.ts';
import { needProgram } from '../support/programs.ts';
import { freePort, scratch } from '../support/scratch.ts';

// On Node 20, each install compiles SQLite.
const INSTALL_TIMEOUT_MS = 1_800_000;

// Under `npm test`, these would aim the inner npm at this checkout.
const OUTER_NPM = /^(npm_(package_|lifecycle_|command|config_(local_|global_)?prefix)|INIT_CWD)/;

async function must(cwd: string, program: string, ...args: string[]) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OUTER_NPM.test(name)));
  const { ok, stdout, stderr } = await run(program, args, { cwd, env, timeoutMs: INSTALL_TIMEOUT_MS });
  expect(ok, `${program} ${args.join(' ')}\n${stderr}`).toBe(true);
  return stdout;
}

/** Both hold the committed files only. Packing builds, so it happens in a clone, away from other tests' dist/. */
const SOURCES = {
  'a git URL': async () => `git+file://${ROOT.replace(/\/$/, '')}`,
  'an npm pack tarball': async () => {
    const clone = scratch();
    await must(clone, 'git', 'clone', '--quiet', ROOT, '.');
    return join(clone, (await must(clone, 'npm', 'pack')).split('\n').at(-1)!);
  },
};

test.for(Object.entries(SOURCES))(
  'installed globally from %s, it works outside the checkout',
  { timeout: 2 * INSTALL_TIMEOUT_MS },
  async ([, source], context) => {
    needProgram(context, 'git');
    const prefix = scratch();
    await must(prefix, 'npm', 'install', '--global', '--prefix', prefix, await source());

    const user = account({ PATH: `${prefix}/bin:${process.env.PATH}` });
    const up = user.start(['cpr', 'up', '--practice', '--port', String(await freePort())]);
    await up.printed(/^ready[^]* cpr ping rune$/m);
    const ask = async (...args: string[]) => JSON.parse((await user.start(['cpr', ...args, '--json']).ended).stdout);
    expect(await ask('ping', 'rune')).toMatchObject({ ok: true, agent: 'rune' });
    expect((await ask('sessions', 'clomp')).result.sessions.length).toBeGreaterThan(0);
    expect((await user.start(['agent-cpr', '--help']).ended).stdout).toContain('--nats');
    up.child.kill('SIGINT');
    expect((await up.ended).status).toBe(0);
    expect(user.processes()).toEqual([]);
  },
);
