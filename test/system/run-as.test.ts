import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';
import { machine } from './support/machine.ts';

const SLEEPERS = `trap '' TERM; : "$(setsid sh -c 'exec sleep 600 >&2' &)"; echo ready`;
// The mounts are the test machine's own, so the host's accounts stay as they are.
// All of /etc is replaced, since a useradd on the host would undo a mount on one of its files.
const ADD_USER = `cp -a /etc /run/etc; cd /run/etc
  echo runner:x:4242:4242::/:/bin/sh >> passwd; printf 'runner:x:4242:\\ncrew:x:4243:runner\\n' >> group
  mount --bind /run/etc /etc`;
const LIVING_PROCESSES = `grep -ls '^Uid:.4242' /proc/[0-9]*/status | xargs -r grep -Ls '^State:.Z' || true`;

test.for(['root', 'nobody'])(
  'a worker that is %s runs a program as another user, and can end all of it',
  async (as, context) => {
    const box = await machine(context, { scope: 'system' });
    const outfile = join(box.root, 'run-tree.cjs');
    const define = { 'import.meta.url': '"file:///"' };
    const entryPoints = [join(import.meta.dirname, 'support/run-tree.ts')];
    await build({ entryPoints, outfile, bundle: true, platform: 'node', define, logLevel: 'error' });
    chmodSync(outfile, 0o644);
    await box.sh(ADD_USER, { as: 'root' });

    const env = { PATH: '/usr/bin:/bin', SECRET: "two\nlines, it's hidden" };
    const call = async (script: string | undefined, more = {}) => {
      const command = script && ['sh', '-c', script];
      const input = JSON.stringify({
        command,
        env,
        cwd: '/',
        marker: 'm1',
        runAs: 'runner',
        timeoutMs: 120_000,
        ...more,
      });
      const { stdout, stderr } = await box.attempt(box.program('run-tree.cjs'), { as, input });
      return stdout ? JSON.parse(stdout) : stderr;
    };
    const living = () => box.sh(LIVING_PROCESSES, { as: 'root' });

    if (as !== 'root') {
      expect(await call('true')).toMatchObject({
        ending: 'not_started',
        error: expect.stringMatching(/agent-cpr.sudoers/),
      });
      expect(await call(undefined)).toBe(false);
      const rule = readFileSync(join(ROOT, 'systemd/agent-cpr.sudoers'), 'utf8');
      await box.write(
        '/etc/sudoers.d/agent-cpr',
        rule.replace(/= cpr$/m, `= ${as}`).replace(/= agent$/m, '= runner'),
        'root',
      );
      expect(await call('true', { runAs: 'root' })).toMatchObject({ ending: 'not_started' });
    }

    const who = await call(`id -Gn; cat; printenv SECRET; env | grep -o '^[A-Z_]*=' | sort | xargs; exit 3`, {
      input: 'in\n',
    });
    expect(who).toMatchObject({ ending: 'exited', exitCode: 3 });
    expect(who.stdout).toBe(`runner crew\nin\n${env.SECRET}\nCPR_MARK= PATH= PWD= SECRET=\n`);
    expect(await call(`cat /proc/[0-9]*/cmdline | grep -c 'hi[d]den'`)).toMatchObject({ stdout: '0\n' });
    expect((await call('true', { cwd: '/root' })).error).toContain('cannot enter /root');
    expect((await call('true', { command: ['absent'] })).error).toContain('cannot find or run absent');

    expect(await call(SLEEPERS)).toMatchObject({ ending: 'exited', exitCode: 0 });
    expect(await living()).toBe('');
    expect(await call(`${SLEEPERS}; sleep 600`, { on: 'abort' })).toMatchObject({ ending: 'aborted' });
    expect(await living()).toBe('');
    await call(`${SLEEPERS}; sleep 600`, { on: 'die' });
    expect(await living()).not.toBe('');
    expect(await call(undefined)).toBe(true);
    expect(await living()).toBe('');
  },
);
