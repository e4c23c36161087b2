import { TEAM_LIMITS } from '@agent-cpr/calls';
import { explain } from '@agent-cpr/protocol';
import { admit } from './admit.ts';
import { makeClone, removeClone } from './clone.ts';
import { collect, describeLeftovers } from './collect.ts';
import { describeCommits, lookAtCommits } from './commits.ts';
import { decidePush } from './decide.ts';
import { inClone, inMirror, refs } from './places.ts';
import { runCommand } from './project-commands.ts';
import { pushCommit } from './remote.ts';
import { commitAt, setRefs, unstoppable, type Actor } from './shell.ts';
import type { CommandResult, Conclusion, RepoContext, TestOutcome, Workspace } from './types.ts';
import { fetchCommand, presentable } from './wording.ts';

type Work = NonNullable<Conclusion['work']>;
/** `tip` is there when the work may be pushed. */
type Secured = Conclusion & { tip?: string };

const checkPath = ({ path }: Workspace): string => `${path}-check`;

/** Brings all work to safety, and removes the clone. A stop does not cut this short. */
async function secure(given: RepoContext, workspace: Workspace): Promise<Secured> {
  const context = { ...given, signal: undefined };
  const clone = inClone(context, workspace.path);
  const result: Secured = { commits: 0, commit_lines: [], deleted_files: [], notes: [] };
  try {
    const mirror = await inMirror(context, workspace);
    const { tip, isComplete } = await collect(mirror, clone, workspace);
    Object.assign(result, await describeCommits(mirror, workspace, tip));
    result.notes.push(...(await describeLeftovers(mirror, workspace)));
    if (tip !== workspace.base || workspace.hasKeptWork) {
      const { ref, fault } = await admit(mirror, workspace, tip);
      result.work = {
        status: 'kept',
        is_verified: false,
        where: fetchCommand(workspace, ref),
        ...(fault && { fault }),
      };
      if (!fault) result.tip = tip;
    }
    if (!isComplete)
      result.notes.push(
        `The clone stays at ${workspace.path}: it holds something that could not be saved as a commit.`,
      );
    for (const path of [checkPath(workspace), ...(isComplete ? [workspace.path] : [])])
      await removeClone(inClone(context, path)).catch((error: unknown) =>
        result.notes.push(`Cannot remove ${path}: ${explain(error)}`),
      );
    return result;
  } catch (error) {
    const { commits, commit_lines, deleted_files } = await lookAtCommits(context, workspace).catch(() => result);
    const fault = `The work could not be taken from the clone: ${explain(error)}`;
    return {
      commits,
      commit_lines,
      deleted_files,
      notes: result.notes,
      work: { status: 'kept', is_verified: false, where: workspace.path, fault },
    };
  }
}

/** In a new clone, where no uncommitted or ignored file can help the tests along. */
async function testCommit(mirror: Actor, workspace: Workspace, tip: string, notes: string[]): Promise<CommandResult> {
  if (workspace.commands.test === null) return { outcome: 'absent' };
  const fresh = { ...workspace, path: checkPath(workspace) };
  const clone = inClone(mirror.context, fresh.path);
  await makeClone(mirror, clone, workspace, tip);
  const setup = await runCommand(mirror.context, fresh, 'setup');
  if (setup.note) notes.push(`On the final commit: ${setup.note}`);
  const result = await runCommand(mirror.context, fresh, 'test');
  await removeClone(clone).catch((error: unknown) => notes.push(`Cannot remove ${fresh.path}: ${explain(error)}`));
  return result;
}

/** Tests and pushes, and writes each step's outcome into `result`. */
async function deliver(
  context: RepoContext,
  workspace: Workspace,
  tip: string,
  before: TestOutcome,
  result: Conclusion & { work: Work },
): Promise<void> {
  const { upstream, push, commands, hasKeptWork } = workspace;
  const { work, notes } = result;
  const mirror = await inMirror(context, workspace);
  const passedEarlier =
    hasKeptWork && before === 'failed' && (await commitAt(mirror, refs.passed(workspace.branch))) !== undefined;
  const after = await testCommit(mirror, workspace, tip, notes);
  if (context.signal?.aborted) return;
  result.tests = { command: commands.test, before, after: after.outcome };
  const decision = decidePush({
    push,
    hasRemote: upstream !== null,
    before: passedEarlier ? 'passed' : before,
    after: after.outcome,
  });
  work.is_verified = decision.isVerified;
  if (decision.brokeTests)
    work.fault =
      `${passedEarlier ? "An earlier session's work broke the tests, and they still fail" : 'The tests passed before this work, and fail now'}. The next session goes on from it. ${after.note ?? ''}`.trim();
  if (!upstream && push !== 'none') notes.push('The project has no remote with a main branch, so nothing is pushed.');
  if (decision.action === 'keep' || !upstream) return;

  const branch = decision.action === 'push-upstream' ? upstream.branch : workspace.branch;
  if (push === 'upstream' && decision.action === 'push-branch')
    notes.push(`Only verified work goes to ${upstream.branch}, so this is for ${branch}.`);
  try {
    await pushCommit(context, workspace, tip, branch);
  } catch (error) {
    work.fault = `The push to ${upstream.remote}/${branch} failed, and the next session tries again: ${explain(error)}`;
    return;
  }
  Object.assign(work, { status: 'pushed', where: `${upstream.remote}/${branch}` });
  if (decision.action === 'push-branch') await setRefs(unstoppable(mirror), [[refs.published(branch), tip]]);
}

function present(
  context: RepoContext,
  { commits, commit_lines, deleted_files, tests, work, notes }: Conclusion,
): Conclusion {
  const show = (text: string): string => presentable(context, text);
  return {
    commits,
    commit_lines,
    deleted_files,
    notes: notes.slice(0, TEAM_LIMITS.listed).map(show),
    ...(tests && { tests: { ...tests, command: tests.command && show(tests.command) } }),
    ...(work && { work: { ...work, where: show(work.where), ...(work.fault && { fault: show(work.fault) }) } }),
  };
}

/** Once the members are gone: collects, scans, tests, and pushes or keeps. Does not throw; an abort keeps the work. */
export async function conclude(context: RepoContext, workspace: Workspace, before: TestOutcome): Promise<Conclusion> {
  const { tip, work, ...rest } = await secure(context, workspace);
  const tests = { command: workspace.commands.test, before };
  if (!tip || !work) return present(context, { ...rest, tests, work });
  const result = { ...rest, tests, work };
  await deliver(context, workspace, tip, before, result).catch((error: unknown) => {
    if (work.status === 'kept' && !context.signal?.aborted)
      work.fault = `The work could not be checked: ${explain(error)}`;
  });
  return present(context, result);
}

/** After a stop, a failed start or a dead worker: keeps the work, with no tests and no push. Can be repeated; does not throw. */
export async function salvage(context: RepoContext, workspace: Workspace): Promise<Conclusion> {
  return present(context, await secure(context, workspace));
}
