import { ForgeError, unless } from '../errors.ts';
import type { CiStatus, Forge, Repo, TreeFile } from '../forge.ts';
import type { ForgeAccess } from '../http.ts';
import { isBranchName, repoPath, urlPart, urlPath } from '../names.ts';
import { Api } from './api.ts';
import { proposeChange } from './propose.ts';
import { branchShape, checksShape, issueOf, listOf, repoShape, threadShape, treeShape, userShape } from './shapes.ts';

const TREE_ENTRIES_MAX = 200_000;

/** For Forgejo too. Nothing is sent until a method is called. */
export function giteaForge(access: ForgeAccess): Forge {
  if (access.token !== undefined && !/^[!-~]+$/.test(access.token))
    throw new ForgeError('config', 'The forge token is empty, or holds a character that no token has.', {
      nextStep: 'Copy it again, alone on one line.',
    });
  const api = new Api(access);
  const issuePath = (repo: string, number: number): string => `${repoPath(repo)}/issues/${number}`;
  const forge: Forge = {
    login: async () => (await api.get('/user', userShape)).login,
    repo: async (repo) => api.get(repoPath(repo), repoShape),
    canMerge: async (repo) => canMerge(api, await forge.repo(repo)),
    async issuesBy(repo, author) {
      const query = `state=all&type=issues&created_by=${urlPart(author)}`;
      return (await api.all(`${repoPath(repo)}/issues?${query}`, listOf(threadShape))).map(issueOf);
    },
    async issue(repo, number) {
      const found = await unless(404, api.get(issuePath(repo, number), threadShape));
      return found && !found.pull_request ? issueOf(found) : undefined;
    },
    createIssue: async (repo, issue) => issueOf(await api.json('POST', `${repoPath(repo)}/issues`, issue, threadShape)),
    editIssue: async (repo, number, edit) =>
      issueOf(await api.json('PATCH', issuePath(repo, number), edit, threadShape)),
    reposOf: async (owner) => api.all(`/users/${urlPath(owner)}/repos`, listOf(repoShape)),
    branches: async (repo) =>
      (await api.all(`${repoPath(repo)}/branches`, listOf(branchShape))).map(({ name }) => name),
    tree: (repo, ref) => treeOf(api, repo, ref),
    async readFile(repo, ref, path) {
      const address = `${repoPath(repo)}/raw/${urlPath(path)}?ref=${urlPart(ref)}`;
      return (await unless(404, api.send('GET', address)))?.bytes;
    },
    ciStatus: (repo, ref) => ciStatusOf(api, repo, ref),
    addBranch: (repo, branch) => addBranch(api, repo, branch),
    proposeChange: (change) => proposeChange(api, forge, change),
  };
  return forge;
}

async function canMerge(api: Api, repo: Repo): Promise<boolean> {
  if (repo.canAdminister) return true;
  if (repo.isEmpty) return repo.canPush;
  const branch = await api.get(`${repoPath(repo.fullName)}/branches/${urlPath(repo.defaultBranch)}`, branchShape);
  return branch.user_can_merge || branch.user_can_push;
}

async function treeOf(api: Api, repo: string, ref: string): Promise<TreeFile[]> {
  const files: TreeFile[] = [];
  const address = `${repoPath(repo)}/git/trees/${urlPart(ref)}?recursive=true`;
  for (let page = 1, seen = 0; ; page++) {
    const { tree, total_count } = await api.get(`${address}&page=${page}`, treeShape);
    if (total_count > TREE_ENTRIES_MAX)
      throw new ForgeError('limit_reached', `${repo} has more than ${TREE_ENTRIES_MAX} files and folders.`);
    for (const { path, mode, size, sha } of tree)
      if (mode.startsWith('100')) files.push({ path, bytes: size, blobId: sha });
    seen += tree.length;
    if (seen >= total_count || tree.length === 0) return files;
  }
}

async function ciStatusOf(api: Api, repo: string, ref: string): Promise<CiStatus> {
  const checks = await api.all(`${repoPath(repo)}/commits/${urlPart(ref)}/status`, checksShape);
  const worst = (['failure', 'pending', 'success'] as const).find((state) =>
    checks.some((check) => check.state === state),
  );
  return { state: worst ?? 'none', checks };
}

async function addBranch(api: Api, repo: string, branch: string): Promise<'created' | 'unchanged'> {
  if (!isBranchName(branch)) throw new ForgeError('bad_request', `${JSON.stringify(branch)} is not a branch name.`);
  const branches = `${repoPath(repo)}/branches`;
  const exists = async (): Promise<boolean> =>
    (await unless(404, api.get(`${branches}/${branch}`, branchShape))) !== undefined;
  if (await exists()) return 'unchanged';
  try {
    await api.send('POST', branches, { new_branch_name: branch });
    return 'created';
  } catch (error) {
    // A 409 also means that a tag, or a branch such as NAME/x, is in the way.
    if (error instanceof ForgeError && error.status === 409 && (await exists())) return 'unchanged';
    throw error;
  }
}
