import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { conclude, discoverProjects, openWorkspace, runSetup, runTests } from '../../packages/teams/src/repo/index.ts';
import type { RepoContext, Workspace, WorkspaceRequest } from '../../packages/teams/src/repo/index.ts';
import { scratch } from '../support/scratch.ts';

export const ADD = 'add() { echo "${2:-$1}" >"$1"; git add "$1"; git commit -qm "Add $1"; }';

/** A checkout with a bare remote, whose tests pass while there is no file named `broken`. */
export function world(team: WorkspaceRequest['team'] = {}) {
  const root = scratch();
  const env = { PATH: process.env.PATH, HOME: root };
  const context: RepoContext = { marker: randomUUID(), env, stateFolder: join(root, 'state') };
  const sh = (cwd: string, script: string) =>
    execFileSync('sh', ['-ec', `${ADD}\n${script}`], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const [projects, remote] = [join(root, 'my projects'), join(root, 'remote.git')];
  const checkout = join(projects, "it's an app");
  sh(
    root,
    `git init -q --bare -b main remote.git; git init -q -b main "${checkout}"; cd "${checkout}"
    git config user.name Ann; git config user.email ann@example.org
    add README; git remote add origin ../../remote.git; git push -qu origin main`,
  );
  const open = async () => {
    const [project] = await discoverProjects(context, projects);
    const overrides = { [project.name]: { test: 'test ! -e broken' } };
    const workspace = await openWorkspace(context, {
      project,
      id: randomUUID().slice(0, 8),
      team: { overrides, ...team },
    });
    await runSetup(context, workspace);
    return { workspace, before: (await runTests(context, workspace)).outcome };
  };
  /** A whole session, in which the members do what `script` says. */
  const session = async (script: string, meanwhile?: (workspace: Workspace) => unknown) => {
    const { workspace, before } = await open();
    sh(workspace.path, script);
    await meanwhile?.(workspace);
    return { workspace, ...(await conclude(context, workspace, before)) };
  };
  const filesOn = (branch: string) => sh(remote, `git ls-tree --name-only ${branch} | xargs`);
  const branches = () => sh(remote, `git branch --format='%(refname:short)' | xargs`);
  return {
    root,
    context,
    projects,
    checkout,
    remote,
    sh,
    open,
    session,
    filesOn,
    branches,
    person: (script: string) => sh(checkout, script),
  };
}
