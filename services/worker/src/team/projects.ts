import type { Team } from '@agent-cpr/calls';
import { expandPath } from '@agent-cpr/config';
import { fitsAny, likelyMeant, MeshError } from '@agent-cpr/protocol';
import type { Project } from '@agent-cpr/teams';
import { ownUser } from '../run/place.ts';

export function noProjectsIn(folder: string): MeshError {
  return new MeshError('config', `There is no git repository in ${folder} that the job does not exclude.`, {
    nextStep: '`projects` is the folder that holds the repositories, not one of them. Correct it, or `exclude`.',
  });
}

/** A misspelt name would otherwise push what its override was meant to hold back. */
export function strayOverrides({ overrides = {}, exclude = [] }: Team, projects: readonly Project[]): string[] {
  const names = projects.map(({ name }) => name);
  return Object.keys(overrides)
    .filter((name) => !names.includes(name) && !fitsAny(name, exclude))
    .map((name) => {
      const meant = likelyMeant(name, names);
      return `overrides names ${name}, which is no project.${meant ? ` Did you mean ${meant}?` : ''}`;
    });
}

/** The worker reads the projects and the kits, so `~` is its own user's home. */
export function pathOnWorker(path: string): string {
  const { home } = ownUser();
  return expandPath(path, home, { HOME: home });
}
