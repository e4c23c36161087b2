import { giteaForge, type Forge, type Repo } from '@agent-cpr/forge';
import { MeshError } from '@agent-cpr/protocol';
import { readToken, type OpsSettings } from './settings.ts';

/** The forge of the settings, with the agents' token, which only reads. */
export async function openForge(settings: OpsSettings, signal: AbortSignal): Promise<Forge> {
  const { url, token_file } = forgeSettings(settings);
  return giteaForge({ url, signal, token: token_file && (await readToken(settings, token_file)) });
}

export function forgeSettings({ forge, file }: OpsSettings): NonNullable<OpsSettings['forge']> {
  if (forge) return forge;
  throw new MeshError('config', `${file} names no forge.`, { nextStep: 'Set forge.url and forge.owners.' });
}

/** Every repo of `forge.owners`, once. */
export async function ownersRepos(forge: Forge, settings: OpsSettings): Promise<Repo[]> {
  const repos = new Map<string, Repo>();
  for (const owner of forgeSettings(settings).owners) {
    const owned = await forge.reposOf(owner);
    // A token that has lost its access gets an empty list, not an error.
    if (owned.length === 0)
      throw new MeshError('forbidden', `The forge shows no repo of ${owner}.`, {
        nextStep: "Give the token's user read access, or correct forge.owners.",
      });
    for (const repo of owned) repos.set(repo.fullName, repo);
  }
  return [...repos.values()];
}
