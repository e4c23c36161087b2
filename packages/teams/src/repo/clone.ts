import { git, IDENTITY, linesOf, outside, setRefs, sh, unstoppable, type Actor } from './shell.ts';
import { transfer } from './transfer.ts';
import type { Workspace } from './types.ts';

const PROJECT_MIB_MAX = 4096;

// What set-up commands leave must not be taken for the members' edits.
const INIT = `
(umask 077; mkdir -p -- "\${1%/*}")
mkdir -- "$1"
cd -- "$1"
git init --quiet --template=
mkdir .git/info .git/hooks
printf '%s\\n' node_modules/ .venv/ __pycache__/ .pytest_cache/ '*.egg-info/' >.git/info/exclude
git symbolic-ref HEAD "refs/heads/$2"
git config user.name >/dev/null || git config user.name ${IDENTITY.name}
git config user.email >/dev/null || git config user.email ${IDENTITY.email}`;

/** An empty repository with an identity and no remote. */
export async function initClone(clone: Actor, branch: string): Promise<void> {
  await sh(outside(clone), INIT, [clone.cwd, branch]);
}

/** Go, for one, leaves folders that cannot be written. */
export async function removeClone(clone: Actor): Promise<void> {
  await sh(unstoppable(outside(clone)), 'rm -rf -- "$1" 2>/dev/null || { chmod -R u+rwX -- "$1"; rm -rf -- "$1"; }', [
    clone.cwd,
  ]);
}

/** Makes a clone with `commit` checked out on the hardening branch. It has the tags, since builds take versions from them. */
export async function makeClone(mirror: Actor, clone: Actor, workspace: Workspace, commit: string): Promise<void> {
  const tags = linesOf(
    await git(mirror, 'for-each-ref', '--format=%(refname) %(objectname)', '--merged', commit, 'refs/tags'),
  );
  const names: (readonly [string, string])[] = [
    [`refs/heads/${workspace.branch}`, commit],
    [`refs/remotes/upstream/${workspace.upstream?.branch ?? 'main'}`, workspace.upstreamTip],
    ['refs/cpr/base', workspace.base],
    ...tags.map((line) => line.split(' ') as [string, string]),
  ];
  await initClone(clone, workspace.branch);
  try {
    await transfer(mirror, clone, {
      wanted: names.map(([, id]) => id),
      had: [],
      limitMib: PROJECT_MIB_MAX,
      isStrict: false,
    });
    await setRefs(clone, names);
    await git({ ...clone, env: { ...clone.env, GIT_LFS_SKIP_SMUDGE: '1' } }, 'reset', '--quiet', '--hard');
  } catch (error) {
    await removeClone(clone);
    throw error;
  }
}
