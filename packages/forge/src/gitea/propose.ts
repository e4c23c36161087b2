import { isDeepStrictEqual } from 'node:util';
import type * as z from 'zod';
import { ForgeError, unless } from '../errors.ts';
import type { Change, Forge, Proposal, Repo } from '../forge.ts';
import { isBranchName, isSameName, repoPath, urlPart, urlPath } from '../names.ts';
import { exactText } from '../text.ts';
import type { Api } from './api.ts';
import { fileShape, listOf, pullShape, repoShape } from './shapes.ts';

type Pull = z.output<typeof pullShape>;

interface FileEdit {
  operation: 'create' | 'update';
  path: string;
  content: string;
  /** With it, the forge refuses to overwrite a version that was not read. */
  sha?: string;
}

/** Each step looks before it writes, so a call that was cut short is finished by the next. */
export async function proposeChange(api: Api, forge: Forge, change: Change): Promise<Proposal> {
  const login = await forge.login();
  const upstream = await forge.repo(change.repo);
  const { branch, title, body } = change;
  const base = upstream.defaultBranch;
  if (!isBranchName(branch) || branch === base)
    throw new ForgeError('bad_request', `A pull request cannot come from a branch named ${JSON.stringify(branch)}.`);
  if (upstream.isEmpty)
    throw new ForgeError('failed', `${upstream.fullName} is empty.`, { nextStep: 'Push a first commit to it.' });

  const pulls = `${repoPath(upstream.fullName)}/pulls`;
  const open = (await api.all(`${pulls}?state=open&poster=${urlPart(login)}`, listOf(pullShape))).find(
    (pull) => pull.head.ref === branch && isSameName(pull.user.login, login),
  );
  if (open?.head.repo) return updatePull(api, change, open, open.head.repo.full_name);

  const edits = await editsFor(api, upstream.fullName, base, change);
  if (edits.length === 0) return { outcome: 'unchanged' };
  const isDirect = change.skipsFork === true || isSameName(ownerOf(upstream.fullName), login);
  const head = isDirect ? upstream.fullName : await syncedFork(api, upstream, login);
  const branches = await forge.branches(head);
  // A fork that could not be brought up to date still serves, unless it is behind in these files.
  if (!isDirect && !(branches.includes(base) && isDeepStrictEqual(await editsFor(api, head, base, change), edits)))
    throw new ForgeError('failed', `The fork ${head} is behind ${base} of ${upstream.fullName}, and cannot catch up.`, {
      nextStep: 'Delete the fork once it has no open pull request. It is then made anew.',
    });
  // What an earlier, closed pull request left on the branch must not come back.
  if (branches.includes(branch)) await api.send('DELETE', `${repoPath(head)}/branches/${branch}`);
  await commit(api, head, change, edits, { branch: base, new_branch: branch });
  const request = { head: isDirect ? branch : `${login}:${branch}`, base, title, body };
  return proposal('created', await api.json('POST', pulls, request, pullShape));
}

const ownerOf = (repo: string): string => repo.slice(0, repo.indexOf('/'));

const proposal = (outcome: Proposal['outcome'], { number, html_url }: Pull): Proposal => ({
  outcome,
  pull: { number, url: html_url },
});

async function updatePull(api: Api, change: Change, pull: Pull, head: string): Promise<Proposal> {
  const { branch, title, body } = change;
  const edits = await editsFor(api, head, branch, change);
  if (edits.length > 0) await commit(api, head, change, edits, { branch });
  const isReworded = pull.title !== title.trim() || pull.body !== body;
  if (isReworded) await api.send('PATCH', `${repoPath(change.repo)}/pulls/${pull.number}`, { title, body });
  return proposal(edits.length > 0 || isReworded ? 'updated' : 'unchanged', pull);
}

async function commit(api: Api, repo: string, change: Change, files: FileEdit[], where: object): Promise<void> {
  await api.send('POST', `${repoPath(repo)}/contents`, { ...where, message: change.message ?? change.title, files });
}

/** Only for the files that differ: writing the same content would make an empty commit. */
async function editsFor(api: Api, repo: string, ref: string, { files }: Change): Promise<FileEdit[]> {
  const edits: FileEdit[] = [];
  for (const { path, content } of files) {
    const address = `${repoPath(repo)}/contents/${urlPath(path)}?ref=${urlPart(ref)}`;
    const file = await unless(404, api.get(address, fileShape));
    const bytes = Buffer.from(file?.content ?? '', 'base64');
    const current = file && exactText(bytes);
    if (file && (file.type !== 'file' || bytes.length !== file.size || current === undefined))
      throw new ForgeError('failed', `${path} in ${repo} is not a UTF-8 text file of a size that the forge serves.`);
    const wanted = typeof content === 'string' ? content : content(current);
    if (wanted === current) continue;
    const encoded = Buffer.from(wanted).toString('base64');
    edits.push({ operation: file ? 'update' : 'create', path, content: encoded, sha: file?.sha });
  }
  return edits;
}

async function syncedFork(api: Api, upstream: Repo, login: string): Promise<string> {
  // The second name is for a user who has another repo by the first.
  for (const name of [upstream.fullName.replace(/.*\//, ''), upstream.fullName.replace('/', '-')]) {
    const fork = await unless(404, api.get(repoPath(`${login}/${name}`), repoShape));
    if (!fork) return (await api.json('POST', `${repoPath(upstream.fullName)}/forks`, { name }, repoShape)).fullName;
    if (!isSameName(fork.parent ?? '', upstream.fullName)) continue;
    const [path, branch] = [repoPath(fork.fullName), upstream.defaultBranch];
    const isGitea = await unless(404, api.send('POST', `${path}/merge-upstream`, { branch, ff_only: true }));
    // Forgejo has a call of its own, and answers 400 when there is nothing to take over. Older ones have neither.
    if (!isGitea) await unless(404, unless(400, api.send('POST', `${path}/sync_fork/${urlPath(branch)}`)));
    return fork.fullName;
  }
  throw new ForgeError(
    'failed',
    `${login} has other repos by the names that a fork of ${upstream.fullName} would get.`,
    {
      nextStep: 'Rename one of them.',
    },
  );
}
