import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';
import { machine } from './support/machine.ts';

// Two of Debian's own accounts get empty homes. The mounts are the test machine's, so the host's folders stay as they are.
const MAKE_HOMES = `mount -t tmpfs -o mode=700,uid=$(id -u mail) home /var/mail
  mount -t tmpfs -o mode=700,uid=$(id -u backup) home /var/backups
  cd /run; install -d -m 777 ran`;

/** A program that notes who ran it. */
const witness = (name: string, rest = '') => `#!/bin/sh\ntouch "/run/ran/${name} $(id -un)"\n${rest}\n`;

const MEMBERS = `
  echo fix >fix; git add fix; git commit -qm Fix
  echo '* filter=watch diff=watch' >.gitattributes; git add .; git commit -qm Attributes
  for hook in pre-push reference-transaction post-checkout post-index-change pre-auto-gc; do cp /run/members .git/hooks/$hook; done
  for key in core.fsmonitor core.sshCommand filter.watch.clean diff.watch.textconv credential.helper uploadpack.packObjectsHook
  do git config $key /run/members; done
  echo edit >uncommitted`;

test.for([
  { worker: 'root', owner: 'root' },
  { worker: 'root', owner: 'backup' },
  { worker: 'nobody', owner: 'nobody' },
  { worker: 'nobody', owner: 'mail' },
])(
  'a worker that is $worker pushes a project of $owner, and what each user wrote runs only as that user',
  async ({ worker, owner }, context) => {
    const box = await machine(context, { scope: 'system' });
    const outfile = join(box.root, 'repo-session.cjs');
    const entryPoints = [join(import.meta.dirname, 'support/repo-session.ts')];
    const define = { 'import.meta.url': '"file:///"' };
    await build({ entryPoints, outfile, bundle: true, platform: 'node', define, logLevel: 'error' });
    chmodSync(outfile, 0o644);
    const root = (script: string) => box.sh(script, { as: 'root' });
    await root(`${MAKE_HOMES}; install -d -m 700 private; install -d -m 700 -o ${worker} state`);
    const rule = readFileSync(join(ROOT, 'systemd/agent-cpr.sudoers'), 'utf8');
    await box.write(
      '/etc/sudoers.d/agent-cpr',
      rule.replace(/= cpr$/m, '= nobody').replace(/= agent$/m, '= mail'),
      'root',
    );
    await box.write('/run/members', witness('members', 'cat'), 'root');
    await box.write('/run/login', witness('login', 'exec sh -c "$2"'), 'root');
    await root(`chmod 755 /run/members /run/login`);
    await box.sh(
      `cd /run/private; export HOME=$PWD; git init -q --bare -b main remote.git; git init -q -b main projects/app; cd projects/app
    cat >test.sh; git add .; git -c user.name=A -c user.email=a@example.org commit -qm Start; git push -q ../../remote.git main
    git remote add origin localhost:/run/private/remote.git; git config ssh.variant simple
    git config core.sshCommand 'sh /run/login'; git config core.fsmonitor /run/login
    chown -R ${owner} /run/private`,
      { as: 'root', input: witness('tests') },
    );
    const snapshot = () => root(`find /run/private/projects -printf '%p %T@ %u\\n' | sort`);
    const before = await snapshot();

    const env = { PATH: '/usr/bin:/bin', HOME: '/var/mail' };
    const input = JSON.stringify({
      projects: '/run/private/projects',
      stateFolder: '/run/state',
      runAs: 'mail',
      env,
      members: MEMBERS,
    });
    expect(JSON.parse(await box.sh(box.program('repo-session.cjs'), { as: worker, input }))).toMatchObject({
      checks: [{ ok: true }, { ok: true }],
      exitCode: 0,
      commits: 2,
      work: { status: 'pushed', is_verified: true },
      notes: [expect.stringContaining('uncommitted edits')],
    });
    expect((await root('ls /run/ran')).split('\n')).toEqual([`login ${owner}`, 'members mail', 'tests mail']);
    expect(await root('git --git-dir=/run/private/remote.git show cpr/hardening:fix')).toBe('fix');
    expect(await root(`find /run/private ! -user ${owner}; ls /var/mail/.local/state/agent-cpr/clones`)).toBe('');
    expect(await snapshot()).toBe(before);
  },
);
