import { TEAM_LIMITS } from '@agent-cpr/calls';
import { inClone } from './places.ts';
import { linesOf, sh, type Actor } from './shell.ts';
import type { Progress, RepoContext, Workspace } from './types.ts';
import { presentable } from './wording.ts';

const LOOK_TIMEOUT_MS = 60_000;
const LINE_CHARS_MAX = 300;
const CLAIMS_MAX = 200;

/** Sets `tip`: HEAD or the hardening branch, whichever has more new commits; where neither has any, another branch. */
export const FIND_TIP = `
base=$1 upstream=$2 tip=$1 most=0
pick() {
  for name; do
    id=$(git rev-parse --quiet --verify "$name^{commit}") || continue
    count=$(git rev-list --count $id ^$base ^$upstream)
    if [ $count -gt $most ]; then tip=$id most=$count; fi
  done
}
git cat-file -e $base
pick HEAD "refs/heads/$3"
[ $most -gt 0 ] || pick $(git for-each-ref --count=50 --sort=-committerdate --format='%(objectname)' refs/heads)
`;

const DESCRIBE = `
git rev-list --count $tip ^$base ^$upstream
printf '\\0'
git log --max-count=${TEAM_LIMITS.listed} --format='%h %s' $tip ^$base ^$upstream -- | tr -d '\\0' | cut -c -4000
printf '\\0'
git diff-tree -r -M --name-only --diff-filter=D $base $tip | head -n ${TEAM_LIMITS.listed}
printf '\\0'
`;

const CHECK_CLAIMS = `
shift 3
for id; do
  if [ -n "$(git rev-list --max-count=1 "$id^{commit}" ^$base ^$upstream -- 2>/dev/null)" ]; then echo $id; fi
done`;

async function describe(actor: Actor, script: string, args: string[]): Promise<[Omit<Progress, 'missing'>, string[]]> {
  const output = await sh(actor, script, args, { timeoutMs: LOOK_TIMEOUT_MS });
  const [count, lines = '', deleted = '', rest = ''] = output.split('\0');
  const listed = (text: string): string[] =>
    linesOf(text)
      .slice(0, TEAM_LIMITS.listed)
      .map((line) => presentable(actor.context, line, LINE_CHARS_MAX));
  return [{ commits: Number(count) || 0, commit_lines: listed(lines), deleted_files: listed(deleted) }, linesOf(rest)];
}

export async function describeCommits(
  mirror: Actor,
  { base, upstreamTip }: Workspace,
  tip: string,
): Promise<Omit<Progress, 'missing'>> {
  return (await describe(mirror, `base=$1 upstream=$2 tip=$3${DESCRIBE}`, [base, upstreamTip, tip]))[0];
}

/** Cheap enough to poll. Of the `claimed` commit ids, the last 200 are checked. Throws when the clone cannot be read. */
export async function lookAtCommits(
  context: RepoContext,
  workspace: Workspace,
  claimed: readonly string[] = [],
): Promise<Progress> {
  const { path, base, upstreamTip, branch } = workspace;
  const claims = claimed.slice(-CLAIMS_MAX);
  const ids = claims.filter((id) => /^[\da-f]{4,64}$/i.test(id));
  const script = FIND_TIP + DESCRIBE + CHECK_CLAIMS;
  const [progress, found] = await describe(inClone(context, path), script, [base, upstreamTip, branch, ...ids]);
  return { ...progress, missing: claims.filter((id) => !found.includes(id)) };
}
