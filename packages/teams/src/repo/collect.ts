import { MeshError } from '@agent-cpr/protocol';
import { FIND_TIP } from './commits.ts';
import { refs } from './places.ts';
import { AS_OURSELVES, commitAt, git, linesOf, outside, setRefs, sh, type Actor } from './shell.ts';
import { transfer } from './transfer.ts';
import type { Workspace } from './types.ts';
import { fetchCommand } from './wording.ts';

const WORK_MIB_MAX = 256;
const LEFTOVERS_MAX = 100;

/** Prints a kind and a commit a line, or `stay` for what no commit can hold. */
const LIST_WORK = `${FIND_TIP}
echo final $tip
stashes=$(git rev-list --walk-reflogs refs/stash -- 2>/dev/null) || true
for id in $stashes; do echo stash $id; done
others() { git rev-list "$@" ^$tip ^$base ^$upstream $(for id in $stashes; do echo ^$id; done) --; }
named=$(others --all)
[ -z "$named" ] || git merge-base --independent $named | sed 's/^/branch /'
unnamed=$(others --reflog --not --all --not)
[ -z "$unnamed" ] || git merge-base --independent $unnamed | sed 's/^/dropped /'
[ -z "$(ls "$GIT_DIR/worktrees" 2>/dev/null)" ] || echo stay

head=$(git rev-parse --quiet --verify HEAD) || head=$tip
export GIT_INDEX_FILE="$GIT_DIR/cpr-index-$$"
if git read-tree $head && git add --all && tree=$(git write-tree); then
  if [ $tree != $(git rev-parse "$head^{tree}") ]; then
    echo uncommitted $(git ${AS_OURSELVES.join(' ')} commit-tree -p $head -m 'Save uncommitted edits' $tree)
    if git diff-tree -r $head $tree | grep -q '^:[0-7]* 160000'; then echo stay; fi
  fi
else echo stay; fi`;

const LEFTOVERS = {
  uncommitted: 'uncommitted edits',
  stash: 'stashes',
  branch: 'commits on other branches',
  dropped: 'commits that were amended or dropped',
};

export interface Collected {
  tip: string;
  /** Whether the mirror has all that the clone holds. */
  isComplete: boolean;
}

/** Copies the clone's work into the mirror. Once the clone is gone, it answers from what was copied then. */
export async function collect(mirror: Actor, clone: Actor, workspace: Workspace): Promise<Collected> {
  const { id, base, upstreamTip, branch } = workspace;
  const final = refs.session(id, 'final');
  // A clone that was removed only in part must not replace what was collected from it.
  const earlier = await commitAt(mirror, final);
  const isThere = (await sh(outside(clone), '[ ! -e "$1" ] || echo yes', [clone.cwd])) === 'yes';
  if (earlier)
    return { tip: earlier, isComplete: !isThere || Boolean(await commitAt(mirror, refs.session(id, 'complete'))) };
  if (!isThere) throw new MeshError('not_found', 'The clone has been removed.');

  const lines = linesOf(await sh(clone, LIST_WORK, [base, upstreamTip, branch]));
  const found = lines.flatMap((line) => {
    const [, kind, commit] = /^(final|stash|branch|dropped|uncommitted) ([\da-f]{40})$/.exec(line) ?? [];
    return kind && commit ? [{ kind, commit }] : [];
  });
  const tip = found.find(({ kind }) => kind === 'final')?.commit;
  if (!tip) throw new MeshError('failed', 'git named no final commit.');
  const leftovers = found
    .filter(({ kind }) => kind !== 'final')
    .slice(0, LEFTOVERS_MAX)
    .map(
      ({ kind, commit }, index) =>
        [refs.saved(id, kind === 'uncommitted' ? kind : `${kind}-${index + 1}`), commit] as const,
    );
  const copy = (wanted: string[]): Promise<void> =>
    transfer(clone, mirror, { wanted, had: [base, upstreamTip], limitMib: WORK_MIB_MAX, isStrict: true });

  if (tip !== base) await copy([tip]);
  // A huge untracked file must not hold back the commits.
  const areSaved =
    leftovers.length === 0 ||
    (await copy(leftovers.map(([, commit]) => commit)).then(
      () => true,
      () => false,
    ));
  const isComplete = areSaved && lines.length === leftovers.length + 1;
  await setRefs(mirror, [
    [final, tip],
    ...(areSaved ? leftovers : []),
    ...(isComplete ? [[refs.session(id, 'complete'), tip] as const] : []),
  ]);
  return { tip, isComplete };
}

export async function describeLeftovers(mirror: Actor, workspace: Workspace): Promise<string[]> {
  const pattern = refs.saved(workspace.id, '*');
  const names = linesOf(await git(mirror, 'for-each-ref', '--format=%(refname:lstrip=-1)', pattern));
  const kinds = Object.entries(LEFTOVERS).filter(([kind]) => names.some((name) => name.startsWith(kind)));
  if (kinds.length === 0) return [];
  const command = fetchCommand(workspace, pattern);
  return [`Saved, and not pushed: ${kinds.map(([, words]) => words).join('; ')}. To get them: ${command}`];
}
