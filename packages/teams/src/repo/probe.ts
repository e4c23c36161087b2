import { randomUUID } from 'node:crypto';
import type { TeamProbeReply } from '@agent-cpr/calls';
import { initClone, removeClone } from './clone.ts';
import { asOwner, clonePath, inClone, ownerOf } from './places.ts';
import { remoteOf } from './remote.ts';
import { explain, sh } from './shell.ts';
import type { Project, RepoContext } from './types.ts';
import { presentable } from './wording.ts';

type Check = TeamProbeReply['checks'][number];

const REMOTE_TIMEOUT_MS = 15_000;

async function tryClone(context: RepoContext): Promise<string> {
  const clone = inClone(context, await clonePath(context, `probe-${randomUUID().slice(0, 8)}`));
  try {
    await initClone(clone, 'probe');
    await sh(clone, 'echo probe >probe; git add --force probe; git commit --quiet -m Probe');
  } finally {
    await removeClone(clone).catch(() => undefined);
  }
  return `${context.runAs ?? "The worker's user"} can make a clone and commit in it.`;
}

async function tryRemote(context: RepoContext, project: Project): Promise<string> {
  const ownership = await ownerOf(context, project);
  const remote = await remoteOf(context, { checkout: project.path, ...ownership });
  if (!remote) return `${project.name} has no remote, so its work will be kept on this host.`;
  const owner = await asOwner(context, ownership.owner, remote.settings);
  await sh(owner, 'git ls-remote origin HEAD', [], { timeoutMs: REMOTE_TIMEOUT_MS });
  return `The remote ${remote.name} of ${project.name} answers.`;
}

/** For doctor: can that user make a clone and commit in it, and does the project's remote answer? Does not throw. */
export async function probeClone(context: RepoContext, project?: Project): Promise<Check[]> {
  const check = (name: string, attempt: Promise<string>, fix: string): Promise<Check> =>
    attempt.then(
      (detail) => ({ name, ok: true, detail }),
      (error: unknown) => ({ name, ok: false, detail: presentable(context, explain(error)), fix }),
    );
  const user = context.runAs ?? "the worker's user";
  const clone = await check(
    'clone',
    tryClone(context),
    `Give ${user} a home that it can write to, and git on its PATH.`,
  );
  if (!project) return [clone];
  const fix = `Make \`git fetch\` work with no prompt for the owner of ${project.path}, or exclude the project.`;
  return [clone, await check('remote', tryRemote(context, project), fix)];
}
