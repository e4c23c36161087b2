import { refs } from './places.ts';
import type { Fetched } from './remote.ts';
import { AS_OURSELVES, ask, commitAt, git, isAncestor, setRefs, sh, type Actor } from './shell.ts';
import type { Workspace } from './types.ts';
import { fetchCommand } from './wording.ts';

type Place = Pick<Workspace, 'id' | 'branch' | 'push' | 'checkout' | 'mirror'>;
type Start = Pick<Workspace, 'base' | 'hasKeptWork' | 'notes'>;

// Rebased: each commit has its twin. Squashed: one commit has the whole change, or a merge would add nothing.
const IS_MERGED = `
tip=$1 upstream=$2
fork=$(git merge-base $tip $upstream) || exit 0
if [ $fork = $tip ]; then echo yes; exit; fi
if [ $fork = $upstream ]; then exit; fi
change=$(git diff-tree -p $fork $tip | git patch-id --stable | cut -d ' ' -f 1)
if [ -z "$change" ]; then exit; fi
if ! git cherry $upstream $tip | grep -q '^+' ||
  git rev-list --max-count=1000 $fork..$upstream | git diff-tree -p --stdin | git patch-id --stable | grep -q "^$change" ||
  [ "$(git merge-tree --write-tree $upstream $tip 2>/dev/null)" = "$(git rev-parse "$upstream^{tree}")" ]
then echo yes; fi`;

const isMerged = async (mirror: Actor, tip: string, upstream: string): Promise<boolean> =>
  (await sh(mirror, IS_MERGED, [tip, upstream])) === 'yes';

const commitMerge = (
  mirror: Actor,
  tree: string,
  [first, second]: [string, string],
  message: string,
): Promise<string> => git(mirror, ...AS_OURSELVES, 'commit-tree', '-p', first, '-p', second, '-m', message, tree);

/** A commit that holds both. Undefined when they conflict, or git is too old to merge without a work tree. */
async function merge(mirror: Actor, ours: string, theirs: string): Promise<string | undefined> {
  if (await isAncestor(mirror, theirs, ours)) return ours;
  const tree = await git(mirror, 'merge-tree', '--write-tree', ours, theirs).catch(() => undefined);
  return tree && commitMerge(mirror, tree, [ours, theirs], "Merge the remote's new commits");
}

/** Where a session would start if nothing had been kept. */
async function publishedBase(mirror: Actor, { upstreamTip, remoteTip }: Fetched): Promise<string> {
  if (!remoteTip || (await isAncestor(mirror, remoteTip, upstreamTip))) return upstreamTip;
  if (!(await isMerged(mirror, remoteTip, upstreamTip))) return remoteTip;
  // The upstream's files, with the old branch as a second parent, so that the next push needs no force.
  return commitMerge(mirror, `${upstreamTip}^{tree}`, [upstreamTip, remoteTip], 'Start again from the merged upstream');
}

/** How the mirror's own branch goes on: from a commit, or not at all, with the reason if a person should know it. */
async function continuation(
  mirror: Actor,
  place: Place,
  fetched: Fetched,
  kept: string,
  base: string,
): Promise<{ from?: string; why?: string }> {
  const { upstreamTip, remoteTip } = fetched;
  if (await isMerged(mirror, kept, upstreamTip)) return {};
  const seen = await commitAt(mirror, refs.published(place.branch));
  const shared = seen && (await ask(mirror, 'merge-base', seen, kept));
  const isGone = seen && shared && !(await isAncestor(mirror, shared, base));
  if (isGone && !(await isMerged(mirror, seen, upstreamTip)))
    return { why: `${place.branch} was deleted or rewritten on the remote` };
  if (!remoteTip && !isGone) return { from: kept };
  const from = await merge(mirror, kept, base);
  return from ? { from } : { why: "The kept work could not be merged with the remote's new commits" };
}

/** Continues the hardening branch while it is unmerged, and otherwise starts from the upstream. */
export async function chooseBase(mirror: Actor, place: Place, fetched: Fetched): Promise<Start> {
  const start: Start = { base: await publishedBase(mirror, fetched), hasKeptWork: false, notes: [] };
  const branch = refs.branch(place.branch);
  const kept = await commitAt(mirror, branch);
  if (kept && !(await isAncestor(mirror, kept, start.base))) {
    const { from, why } = await continuation(mirror, place, fetched, kept, start.base);
    if (from) Object.assign(start, { base: from, hasKeptWork: true });
    else {
      const saved = refs.saved(place.id, 'earlier');
      await setRefs(mirror, [[saved, kept]]);
      await git(mirror, 'update-ref', '-d', branch);
      if (why)
        start.notes.push(
          `${why}, so this session starts without the earlier commits. To get them: ${fetchCommand(place, saved)}`,
        );
    }
  }
  if (place.push === 'upstream' && fetched.upstream) {
    const merged = await merge(mirror, start.base, fetched.upstreamTip);
    if (merged) start.base = merged;
    else
      start.notes.push(`${place.branch} could not be merged with ${fetched.upstream.branch}. Merge the two by hand.`);
  }
  const published = refs.published(place.branch);
  await git(mirror, 'update-ref', ...(fetched.remoteTip ? [published, fetched.remoteTip] : ['-d', published]));
  await setRefs(mirror, [[refs.session(place.id, 'base'), start.base]]);
  return start;
}
