import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { write } from '../../support/scratch.ts';

/** Its tests pass unless there is a file named `broken`. */
export const TESTED = { Makefile: 'test:\n\ttest ! -e broken\n', 'notes.txt': 'one\n' };

const OWNER = ['-c', 'user.name=Owner', '-c', 'user.email=owner@example.org'];

export const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', [...OWNER, ...args], {
    cwd,
    env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' },
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

/** A checkout in `home`'s folder of projects, with one commit on main and a bare remote. */
export function makeProject(home: string, name: string, files: Record<string, string> = TESTED) {
  const [checkout, remote] = [join(home, 'my projects', name), join(home, 'remotes', `${name}.git`)];
  mkdirSync(remote, { recursive: true });
  git(remote, 'init', '--bare', '--initial-branch=main');
  for (const [path, text] of Object.entries(files)) write(join(checkout, path), text);
  git(checkout, 'init', '--initial-branch=main');
  git(checkout, 'add', '.');
  git(checkout, 'commit', '--message=Begin');
  git(checkout, 'remote', 'add', 'origin', remote);
  git(checkout, 'push', '--set-upstream', 'origin', 'main');

  /** The subjects on a branch of the remote, oldest first. None if it lacks the branch. */
  const pushed = (branch = 'cpr/hardening') =>
    git(remote, 'branch', '--list', branch) ? git(remote, 'log', '--reverse', '--format=%s', branch).split('\n') : [];
  /** Leaves staged, unstaged, untracked and stashed work in the checkout. */
  const soil = () => {
    write(join(checkout, 'notes.txt'), 'stashed\n');
    git(checkout, 'stash');
    write(join(checkout, 'staged.txt'), 'staged\n');
    git(checkout, 'add', 'staged.txt');
    write(join(checkout, 'notes.txt'), 'half a thought\n');
    write(join(checkout, 'untracked draft.txt'), 'draft\n');
  };
  return { checkout, remote, pushed, soil };
}

/** The mode, owner and bytes of all that is in a folder, .git included. */
export function fingerprint(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((name) => {
      const stat = lstatSync(join(folder, name));
      const bytes = stat.isFile() ? readFileSync(join(folder, name)) : '';
      return `${name} ${stat.mode} ${stat.uid} ${createHash('sha256').update(bytes).digest('hex')}`;
    });
}
