import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';
import { machine } from './support/machine.ts';

// The mounts are the test machine's own, so the host's rules and programs stay as they are.
const PREPARE = `for folder in /etc/sudoers.d /usr/local/sbin; do mount -t tmpfs -o mode=755 none $folder; done
  install -d /run/gates; install -d -o daemon /run/gates/own; install -d -o www-data /run/drafts`;
const shipped = (name: string) => readFileSync(join(ROOT, 'systemd', name), 'utf8');

test('the sudo rules let a user hand a file of its own to a gate, and no more', async (context) => {
  const box = await machine(context, { scope: 'system' });
  const asRoot = (script: string) => box.sh(script, { as: 'root' });
  // Only the machine's own user can enter its home, where each script starts.
  const by = (user: string, script: string) =>
    `cd /run/drafts; setpriv --reuid ${user} --regid $(id -g ${user}) --clear-groups sh -ec ${shellQuote(script)}`;
  await asRoot(PREPARE);
  for (const [command, kind, allowed] of [
    ['report-issue', 'issues', 'disks'],
    ['publish-post', 'posts', 'a.md'],
  ]) {
    const wrapper = shipped(command)
      .replace(/^node=.*/m, () => `node=${shellQuote(box.node)}`)
      .replace(/^package=.*/m, () => `package=${shellQuote(box.root)}`)
      .replace('/etc/agent-cpr/gates', '/run/gates');
    await box.write(`/usr/local/sbin/${command}`, wrapper, 'root');
    const settings = `kind: ${kind}\nsenders: {www-data: ${allowed}}\nstate_folder: own/state\noutput_folder: own/out\n`;
    await box.write(`/run/gates/${kind}.yaml`, settings, 'root');
  }
  const rules = shipped('agent-cpr-gates.sudoers')
    .replace(/= ops-\w+/g, '= www-data')
    .replace(/= gate-\w+/g, '= daemon');
  await box.write('/etc/sudoers.d/gates', rules, 'root');
  await asRoot('chmod 755 /usr/local/sbin/*; chmod 644 /run/gates/*.yaml; chmod 440 /etc/sudoers.d/gates; visudo -c');
  await asRoot(by('www-data', 'umask 022; echo "# Disks" > a.md; ln -s a.md link.md'));
  await asRoot(by('daemon', 'echo "# Private" > /run/gates/own/private.md'));
  const sudo = async (words: string, { as = 'www-data', env = '' } = {}) => {
    const { exitCode, stdout, stderr } = await box.attempt(by(as, `${env} sudo -n -u daemon ${words}`), { as: 'root' });
    return `${exitCode} ${stdout}${stderr}`;
  };

  const env = 'CPR_HOME=/run/drafts SUDO_USER=root NODE_OPTIONS=--require=/nonexistent';
  expect(await sudo('report-issue disks a.md', { env })).toMatch(/^0 created: \/run\/gates\/own\/out\/disks.md/);
  expect(await sudo('publish-post /run/drafts/a.md')).toMatch(/^0 created/);
  expect(await asRoot('stat -c %U /run/gates/own/out/a.md')).toBe('daemon');
  for (const [words, answer] of [
    ['report-issue other a.md', /^1 .*www-data may not publish other/s],
    ['report-issue disks link.md', /^1 .*symbolic link/s],
    ['report-issue disks /run/gates/own/private.md', /^1 .*does not belong/s],
    ['report-issue disks a.md --config=x', /^2 .*takes no flags/s],
    ['publish-post --env-file=x', /^2 .*takes no flags/s],
    ['SUDO_UID=1 publish-post a.md', /^1 .*not allowed to set/s],
    ['id', /^1 .*password is required/s],
  ] as const)
    expect(await sudo(words)).toMatch(answer);
  expect(await sudo('report-issue disks a.md', { as: 'nobody' })).toMatch(/^1 .*password is required/s);
  await asRoot('chown www-data /run/gates/issues.yaml');
  expect(await sudo('report-issue disks a.md')).toMatch(/^2 .*Others than root can change/s);
});
