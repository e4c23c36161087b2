import type { GateRequest, GateResult } from '@agent-cpr/calls';
import { isRepoName, type Forge } from '@agent-cpr/forge';
import { fitsAny, MeshError } from '@agent-cpr/protocol';
import { checkFitForPublic } from './checks/text.ts';
import { inertLine } from './inert.ts';
import type { Outlet } from './outlet.ts';
import { keepIssue } from './rolling-issue.ts';
import type { GateSettings } from './settings.ts';

export function forgeOutlet(forge: Forge, settings: GateSettings): Outlet {
  const repo = settings.forge?.repo ?? '';
  const isForBranches = settings.kind === 'branches';
  const checkCannotMerge = async (into: string): Promise<void> => {
    if (await forge.canMerge(into))
      throw new MeshError('config', `The token of the gate ${settings.name} could merge into ${into}.`, {
        nextStep: 'Give its user read access only, or protect the default branch from its pushes and merges.',
      });
  };
  return {
    where: isForBranches ? settings.repos.join(', ') : repo,
    async verify() {
      for (const one of isForBranches ? await reposMeant(forge, settings.repos) : [repo]) await checkCannotMerge(one);
    },
    async write(request) {
      // Rights, and whether the repo is public, may have changed since the start.
      await checkCannotMerge(request.op === 'branch' ? request.repo : repo);
      if (request.op === 'branch')
        return { outcome: await forge.addBranch(request.repo, request.branch), where: request.repo };
      if (!(await forge.repo(repo)).isPrivate) checkFitForPublic(settings, request);
      if (request.op === 'post') return proposePost(forge, repo, settings.posts_folder, request);
      const adopted = Object.hasOwn(settings.adopt, request.name) ? settings.adopt[request.name] : undefined;
      return keepIssue(forge, repo, request, adopted);
    },
  };
}

async function reposMeant(forge: Forge, patterns: readonly string[]): Promise<string[]> {
  const repos = patterns.filter(isRepoName);
  for (const pattern of patterns.filter((one) => !isRepoName(one)))
    for (const { fullName } of await forge.reposOf(pattern.replace(/\/.*/, '')))
      if (fitsAny(fullName.toLowerCase(), [pattern.toLowerCase()])) repos.push(fullName);
  return repos;
}

async function proposePost(
  forge: Forge,
  repo: string,
  folder: string,
  { path, title, content }: Extract<GateRequest, { op: 'post' }>,
): Promise<GateResult> {
  const file = `${folder}/${path}`;
  const { outcome, pull } = await forge.proposeChange({
    repo,
    branch: `post/${path}`,
    title: inertLine(title),
    body: `An agent wrote \`${file}\`. Read it before you merge.`,
    files: [{ path: file, content }],
  });
  return pull ? { outcome, where: pull.url, number: pull.number } : { outcome, detail: `${repo} has this post.` };
}
