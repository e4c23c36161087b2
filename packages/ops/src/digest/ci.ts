import { giteaForge, type CiStatus, type Forge, type Repo } from '@agent-cpr/forge';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { readToken } from '../core/settings.ts';
import type { Collected, Found, Source } from '../core/types.ts';

export function ciFindings({ fullName, defaultBranch }: Repo, { checks }: CiStatus): Found[] {
  return checks
    .filter(({ state }) => state === 'failure')
    .map(({ name }) => ({
      ...{ rule: 'ci-failed', subject: fullName, key: name, severity: 'warning' },
      message: `${name} fails on ${defaultBranch}.`,
    }));
}

async function checkRepos(forge: Forge, repos: (Repo | string)[]): Promise<Collected> {
  const [found, failures]: [Found[], NonNullable<Collected['failures']>] = [[], []];
  for (const given of repos) {
    const scope = typeof given === 'string' ? given : given.fullName;
    try {
      const repo = typeof given === 'string' ? await forge.repo(given) : given;
      if (repo.isEmpty || repo.isArchived) continue;
      const status = await forge.ciStatus(repo.fullName, repo.defaultBranch);
      found.push(...ciFindings(repo, status).map((one) => ({ ...one, scope })));
      // A run that is still going has mended nothing yet.
      if (status.checks.some(({ state }) => state === 'pending'))
        failures.push({ scope, message: 'A run is going.', isQuiet: true });
    } catch (error) {
      failures.push({ scope, message: messageOf(error) });
    }
  }
  return { found, failures };
}

export const ciSource: Source = {
  name: 'ci',
  timeoutMs: 300_000,
  isConfigured: ({ settings }) => settings.digest.ci.repos.length + (settings.forge?.owners.length ?? 0) > 0,
  async collect({ settings, signal }) {
    if (!settings.forge)
      throw new MeshError('config', 'digest.ci names repos, but no forge.', { nextStep: 'Set forge.url in ops.yaml.' });
    const { url, token_file, owners } = settings.forge;
    const forge = giteaForge({ url, signal, token: token_file && (await readToken(settings, token_file)) });
    const { repos } = settings.digest.ci;
    if (repos.length > 0) return checkRepos(forge, repos);
    const owned = await Promise.all(owners.map((owner) => forge.reposOf(owner)));
    // A token that has lost its access gets an empty list, not an error.
    const unseen = owners.find((_, index) => owned[index]?.length === 0);
    if (unseen !== undefined) throw new MeshError('forbidden', `The forge shows no repo of ${unseen}.`);
    return checkRepos(forge, owned.flat());
  },
};
