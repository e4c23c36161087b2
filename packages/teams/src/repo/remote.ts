import { resolve } from 'node:path';
import { MeshError } from '@agent-cpr/protocol';
import { asOwner, inMirror } from './places.ts';
import { commitAt, git, linesOf, sh, type Actor, type Setting } from './shell.ts';
import type { RepoContext, Workspace } from './types.ts';

type Source = Pick<Workspace, 'checkout' | 'owner' | 'isForeign'>;

/** A checkout's remote. With `settings`, the mirror knows it as `origin`, and its push address as `target`. */
export interface Remote {
  name: string;
  settings: Setting[];
  hasOwnPushAddress: boolean;
  /** The remote's branch that the checkout follows. */
  followed: string | undefined;
}

const LOGIN_SETTING = /^(credential\.|http\.|ssh\.|core\.(sshcommand|askpass)$)/;
const CHECKOUT_TIP = 'refs/remotes/checkout/tip';
const ANSWER_TIMEOUT_MS = 60_000;

const READ_CHECKOUT = `
export GIT_DIR="$1/.git"
current=$(git symbolic-ref --quiet --short HEAD) || true
git rev-parse --git-dir >/dev/null
for name in origin "$(git config "branch.$current.remote")" "$(git remote | head -n 1)"; do
  url=$(git remote get-url -- "$name" 2>/dev/null) || continue
  printf '%s\\0' "$name" "$url" "$(git remote get-url --push -- "$name")" "$(git config "branch.$current.merge")"
  exec git config --null --show-scope --list
done`;

/** Read anew for each use, so that no password in an address is ever stored. */
export async function remoteOf(
  context: RepoContext,
  { checkout, owner, isForeign }: Source,
): Promise<Remote | undefined> {
  const output = await sh(await asOwner(context, owner), READ_CHECKOUT, [checkout]);
  const [name, url = '', pushUrl = '', merge = '', ...config] = output.split('\0');
  if (!name) return undefined;
  const address = (text: string): string => (/^(~|[^/]*:)/.test(text) ? text : resolve(checkout, text));
  const settings: Setting[] = [
    ['remote.origin.url', address(url)],
    ['remote.target.url', address(pushUrl)],
    ['protocol.ext.allow', 'never'],
  ];
  for (let index = 0; !isForeign && index + 1 < config.length; index += 2) {
    const [key = '', ...value] = (config[index + 1] ?? '').split('\n');
    // Wider scopes are repeated for the sake of includeIf, but a header must not be sent twice.
    const isRepeat = key.endsWith('.extraheader') && config[index] !== 'local';
    if (LOGIN_SETTING.test(key) && !isRepeat) settings.push([key, value.length > 0 ? value.join('\n') : 'true']);
  }
  return { name, settings, hasOwnPushAddress: url !== pushUrl, followed: /^refs\/heads\/(.+)/.exec(merge)?.[1] };
}

export interface Fetched {
  upstream: Workspace['upstream'];
  upstreamTip: string;
  /** The remote's copy of the hardening branch. */
  remoteTip: string | undefined;
}

async function fetchRemote(mirror: Actor, remote: Remote, branch: string): Promise<Fetched | undefined> {
  const fetch = (name: string): Promise<string> =>
    git(mirror, 'fetch', '--quiet', '--prune', name, `+refs/heads/*:refs/remotes/${name}/*`);
  const head = await sh(mirror, 'git ls-remote --symref origin HEAD', [], { timeoutMs: ANSWER_TIMEOUT_MS });
  await fetch('origin');
  // A push address that does not answer is reported when there is something to push.
  if (remote.hasOwnPushAddress) await fetch('target').catch(() => undefined);
  const remoteTip = await commitAt(mirror, `refs/remotes/${remote.hasOwnPushAddress ? 'target' : 'origin'}/${branch}`);
  for (const name of [/^ref: refs\/heads\/(\S+)/.exec(head)?.[1], 'main', 'master', remote.followed]) {
    const upstreamTip = name && (await commitAt(mirror, `refs/remotes/origin/${name}`));
    if (name && upstreamTip) return { upstream: { remote: remote.name, branch: name }, upstreamTip, remoteTip };
  }
  return undefined;
}

/** Brings the mirror up to date: from the remote, or from the checkout where there is none or it is empty. */
export async function fetchUpstream(
  context: RepoContext,
  place: Source & Pick<Workspace, 'mirror' | 'branch'>,
): Promise<Fetched> {
  const remote = await remoteOf(context, place);
  const mirror = await inMirror(context, place, remote?.settings);
  const fetched = remote && (await fetchRemote(mirror, remote, place.branch));
  refuseMainBranch(place.branch, fetched?.upstream?.branch);
  if (fetched) {
    // Once there is a remote, what only the checkout had no longer counts as published, and must be scanned.
    await git(mirror, 'update-ref', '-d', CHECKOUT_TIP);
    return fetched;
  }
  // upload-pack is the one part of git that is made to be run in a stranger's repository.
  const trust = place.isForeign ? ["--upload-pack=git -c 'safe.directory=*' upload-pack"] : [];
  await git(mirror, 'fetch', '--quiet', ...trust, '--', place.checkout, `+HEAD:${CHECKOUT_TIP}`);
  return {
    upstream: null,
    upstreamTip: await git(mirror, 'rev-parse', '--verify', CHECKOUT_TIP),
    remoteTip: undefined,
  };
}

/** Never forces. Throws unless the remote shows the commit afterwards. */
export async function pushCommit(
  context: RepoContext,
  workspace: Workspace,
  commit: string,
  branch: string,
): Promise<void> {
  const remote = await remoteOf(context, workspace);
  if (!remote) throw new MeshError('not_found', 'The checkout no longer has a remote.');
  const mirror = await inMirror(context, workspace, remote.settings);
  const ref = `refs/heads/${branch}`;
  // A push can arrive although its answer is lost, so the remote is asked either way.
  const failure = await git(mirror, 'push', '--quiet', '--no-follow-tags', 'target', `${commit}:${ref}`).then(
    () => new MeshError('failed', 'git reported success, but the remote does not show the commit.'),
    (error: unknown) => error,
  );
  const shown = await sh(mirror, 'git ls-remote target "$1"', [ref], { timeoutMs: ANSWER_TIMEOUT_MS }).catch(() => '');
  if (!linesOf(shown).includes(`${commit}\t${ref}`)) throw failure;
}

export function refuseMainBranch(branch: string, mainBranch: string | undefined): void {
  if (branch === mainBranch)
    throw new MeshError('config', `${branch} is the remote's main branch, so it cannot be the hardening branch.`, {
      nextStep: 'Choose another `branch`. To have verified work land on the main branch, set `push: upstream`.',
    });
}
