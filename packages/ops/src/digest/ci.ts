import type { CiStatus, Forge, Repo } from '@agent-cpr/forge';
import { messageOf } from '@agent-cpr/protocol';
import { openForge, ownersRepos } from '../core/forge.ts';
import type { Collected, Found, Source } from '../core/types.ts';

function ciFindings({ fullName, defaultBranch }: Repo, { checks }: CiStatus): Found[] {
  return checks
    .filter(({ state }) => state === 'failure')
    .map(({ name }) => ({
      rule: 'ci-failed',
      subject: fullName,
      key: name,
      severity: 'warning',
      message: `${name} fails on ${defaultBranch}.`,
    }));
}

async function checkRepos(forge: Forge, repos: (Repo | string)[]): Promise<Collected> {
  const found: Found[] = [];
  const failures: Collected['failures'] = [];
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
    const forge = await openForge(settings, signal);
    const { repos } = settings.digest.ci;
    return checkRepos(forge, repos.length > 0 ? repos : await ownersRepos(forge, settings));
  },
};
