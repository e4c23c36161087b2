import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { accountOf, foreignEnvironment, SYSTEM_PATH } from '@agent-cpr/proc';
import { gitEnvironment, type Actor, type Setting } from './shell.ts';
import type { Project, RepoContext, Workspace } from './types.ts';

const STATE_IN_HOME = '.local/state/agent-cpr';

/** A name that is safe in a path and in a ref, and that no other text gets. */
export function safeName(text: string, distinction: string = text): string {
  if (text === distinction && /^[A-Za-z\d][\w-]{0,79}$/.test(text)) return text;
  const readable = text.replace(/\W+/g, '-').replace(/^-/, '').slice(0, 60);
  return `${readable || 'x'}-${createHash('sha256').update(distinction).digest('hex').slice(0, 8)}`;
}

/** The worker acts as a checkout's owner wherever it can, because that user's config names programs to run. */
export async function ownerOf(
  { runAs }: RepoContext,
  { ownerUid }: Project,
): Promise<Pick<Workspace, 'owner' | 'isForeign'>> {
  const ownUid = process.getuid?.();
  if (ownerUid === ownUid) return { isForeign: false };
  const name = ownUid === 0 ? String(ownerUid) : runAs;
  const account = name === undefined ? undefined : await accountOf(name).catch(() => undefined);
  return account?.uid === ownerUid ? { owner: account.name, isForeign: false } : { isForeign: true };
}

export async function asOwner(context: RepoContext, user?: string, settings: readonly Setting[] = []): Promise<Actor> {
  const env =
    user === undefined
      ? foreignEnvironment()
      : {
          HOME: (await accountOf(user)).home,
          USER: user,
          LOGNAME: user,
          PATH: `${process.env.PATH ?? '/bin'}:${SYSTEM_PATH}`,
        };
  return { context, user, cwd: '/', env: gitEnvironment(env, settings) };
}

export async function mirrorPath(context: RepoContext, project: Project, owner: string | undefined): Promise<string> {
  const state = owner === undefined ? context.stateFolder : join((await accountOf(owner)).home, STATE_IN_HOME);
  return join(state, 'mirrors', `${safeName(project.name, project.path)}.git`);
}

export async function clonePath({ runAs, env, stateFolder }: RepoContext, name: string): Promise<string> {
  const account = runAs === undefined ? undefined : await accountOf(runAs);
  const isWorker = account === undefined || account.uid === process.getuid?.();
  return join(isWorker ? stateFolder : join(env.HOME ?? account.home, STATE_IN_HOME), 'clones', name);
}

export async function inMirror(
  context: RepoContext,
  { mirror, owner }: Pick<Workspace, 'mirror' | 'owner'>,
  settings: readonly Setting[] = [],
): Promise<Actor> {
  const actor = await asOwner(context, owner, settings);
  return { ...actor, cwd: mirror, env: { ...actor.env, GIT_DIR: mirror } };
}

/** GIT_DIR keeps git from finding some repository above a clone that has lost its own. */
export function inClone(context: RepoContext, path: string): Actor {
  return {
    context,
    user: context.runAs,
    cwd: path,
    env: { ...gitEnvironment(context.env), GIT_DIR: join(path, '.git') },
  };
}

/** The mirror's refs. */
export const refs = {
  /** The hardening branch with all work so far, pushed or not. */
  branch: (branch: string) => `refs/heads/${branch}`,
  /** Where the remote's copy of that branch was last seen. */
  published: (branch: string) => `refs/cpr/published/${safeName(branch)}`,
  /** Present while the tests are known to have passed before the branch's unpushed commits. */
  passed: (branch: string) => `refs/cpr/passed/${safeName(branch)}`,
  session: (id: string, name: 'base' | 'final' | 'complete') => `refs/cpr/sessions/${safeName(id)}/${name}`,
  /** What a session left that is on no hardening branch. */
  saved: (id: string, name: string) => `refs/heads/cpr-saved/${safeName(id)}/${name}`,
};
