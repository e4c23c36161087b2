import { TEAM_DEFAULTS } from '@agent-cpr/calls';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { chooseBase } from './base.ts';
import { makeClone } from './clone.ts';
import { commandsAt } from './detect.ts';
import { clonePath, inClone, inMirror, mirrorPath, ownerOf, safeName } from './places.ts';
import { fetchUpstream } from './remote.ts';
import { ask, outside, sh } from './shell.ts';
import type { RepoContext, Workspace, WorkspaceRequest } from './types.ts';
import { presentable, userWords } from './wording.ts';

const INIT_MIRROR = 'umask 077; mkdir -p -- "$1"; git init --quiet --bare --template= -- "$1"';

/** Fetches the upstream and makes the session's clone, as `runAs`. Throws a MeshError. */
export async function openWorkspace(context: RepoContext, { project, id, team }: WorkspaceRequest): Promise<Workspace> {
  const step = async <Result>(what: string, nextStep: string, work: Promise<Result>): Promise<Result> =>
    work.catch((error: unknown) => {
      const known = error instanceof MeshError ? error : undefined;
      if (known?.code === 'config') throw known;
      const message = presentable(context, `Cannot ${what} ${project.name}: ${messageOf(error)}`, 700);
      throw new MeshError(known?.code ?? 'failed', message, { nextStep: known?.nextStep ?? nextStep });
    });
  const override = team.overrides?.[project.name];
  const ownership = await ownerOf(context, project);
  const place = {
    id,
    project: project.name,
    checkout: project.path,
    ...ownership,
    branch: override?.branch ?? team.branch ?? TEAM_DEFAULTS.branch,
    push: override?.push ?? team.push ?? TEAM_DEFAULTS.push,
    mirror: await mirrorPath(context, project, ownership.owner),
    path: await clonePath(context, safeName(project.name, `${project.path}\0${id}`)),
  };
  const mirror = await inMirror(context, place);
  const owner = userWords(place.owner);
  const checkMirror = `Check that ${owner} can write to ${place.mirror}.`;
  await step('make a mirror of', checkMirror, sh(outside(mirror), INIT_MIRROR, [place.mirror]));
  if (
    place.branch.startsWith('-') ||
    (await ask(mirror, 'check-ref-format', `refs/heads/${place.branch}`)) === undefined
  )
    throw new MeshError('config', `git does not allow "${place.branch}" as the name of a branch.`, {
      nextStep: "Correct the team's `branch`.",
    });

  const checkRemote = `Check that ${owner} can run \`git fetch\` there with no prompt, or add it to \`exclude\`.`;
  const fetched = await step('fetch', checkRemote, fetchUpstream(context, place));
  const start = await step('choose a branch for', checkMirror, chooseBase(mirror, place, fetched));
  const workspace: Workspace = {
    ...place,
    ...start,
    upstream: fetched.upstream,
    upstreamTip: fetched.upstreamTip,
    commands: await step('read', checkMirror, commandsAt(mirror, start.base, override)),
  };
  const checkClone = `Check that ${userWords(context.runAs)} can write to ${place.path}.`;
  await step('clone', checkClone, makeClone(mirror, inClone(context, place.path), workspace, start.base));
  return workspace;
}
