import { access, constants } from 'node:fs/promises';
import { join } from 'node:path';
import { TEAM_LIMITS } from '@agent-cpr/calls';
import { isMissing } from '@agent-cpr/files';
import { fitsAny, explain, MeshError } from '@agent-cpr/protocol';
import { asOwner } from './places.ts';
import { sh } from './shell.ts';
import type { Project, RepoContext } from './types.ts';

// rev-parse only reads: it starts nothing that a repository's config names.
const LIST = `
git --version >/dev/null
cd -- "$1"
ls >/dev/null
for name in *; do
  path=$PWD/$name
  [ -d "$path/.git" ] || [ -f "$path/.git" ] || continue
  found=$(git --git-dir="$path/.git" rev-parse --git-common-dir --quiet --verify HEAD 2>/dev/null) || continue
  store=$(realpath -- "\${found%?\${found##*[!0-9a-f]}}")
  if [ -L "$path" ] || [ -f "$path/.git" ]; then kind=alias; else kind=main; fi
  printf '%s\\0' "$name" "$store" $kind "$(stat -c %u -- "$path" "$path/" "$path/.git" "$store")"
done`;

async function list(context: RepoContext, folder: string): Promise<string[]> {
  const isReadable = await access(folder, constants.R_OK | constants.X_OK).then(
    () => true,
    (error: unknown) => {
      if (!isMissing(error)) return false;
      throw new MeshError('not_found', `There is no folder ${folder}.`, { nextStep: "Correct the team's `projects`." });
    },
  );
  try {
    // A worker that is not root may be shut out of the home of `run_as`.
    return (await sh(await asOwner(context, isReadable ? undefined : context.runAs), LIST, [folder])).split('\0');
  } catch (error) {
    throw new MeshError('not_found', `Cannot list the projects in ${folder}: ${explain(error)}`, {
      nextStep: "Check that git is installed, and that `projects` is a folder that the worker's user can read.",
    });
  }
}

/** The repositories that have a commit, directly in an absolute folder: sorted, and each of them once. */
export async function discoverProjects(
  context: RepoContext,
  folder: string,
  exclude: readonly string[] = [],
): Promise<Project[]> {
  const fields = await list(context, folder);
  const ownUid = process.getuid?.() ?? 0;
  const byStore = new Map<string, Project>();
  for (let index = 0; index + 4 <= fields.length; index += 4) {
    const [name = '', store = '', kind, owners = ''] = fields.slice(index, index + 4);
    // A name that is not UTF-8 cannot be handed back to the system.
    if (name.includes('\ufffd') || (kind === 'alias' && byStore.has(store))) continue;
    // Whoever owns a link decides where it leads.
    const ownerUid = owners
      .split('\n')
      .map(Number)
      .find((uid) => uid !== ownUid && uid !== 0);
    const storeUid = Number(owners.split('\n').at(-1));
    byStore.set(store, { name, path: join(folder, name), ownerUid: ownerUid ?? storeUid });
  }
  const projects = [...byStore.values()]
    .filter(({ name }) => !fitsAny(name, exclude))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  if (projects.length > TEAM_LIMITS.projects)
    throw new MeshError(
      'limit_reached',
      `${folder} holds ${projects.length} projects; the limit is ${TEAM_LIMITS.projects}.`,
      {
        nextStep: 'Add some to `exclude`, or split them between two jobs.',
      },
    );
  return projects;
}
