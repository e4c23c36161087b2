import {
  conclude,
  deathsOf,
  openWorkspace,
  runSetup,
  runTests,
  salvage,
  sessionLimits,
  type Project,
  type RepoContext,
  type TestOutcome,
  type Workspace,
} from '@agent-cpr/teams';
import { assembleCrew, type Stage } from './crew.ts';
import { templatesOf } from './kits.ts';
import { COMMANDS_SPEAKER } from './log.ts';
import type { RunningMember } from './member.ts';
import { addConclusion } from './report.ts';
import type { Session } from './session.ts';
import { provideTools, removeTools } from './tools.ts';
import { Watch } from './watch.ts';

const BASELINES: Record<TestOutcome, string> = {
  passed: 'The tests passed.',
  failed: 'The tests were failing already.',
  absent: 'There were no tests to run.',
};

/** One project, from its clone to its push. However this ends, what was committed is kept. Returns the members. */
export async function workOn(session: Session, project: Project, repo: RepoContext): Promise<RunningMember[]> {
  const { run, team, view } = session;
  const { config } = run.worker.service;
  const { token, stop } = run.claim;
  const limits = sessionLimits(run.order.spec, team, session.order, project.name);
  view.target = limits.target;
  const templates = await templatesOf(team);
  const id = `${run.order.job}-${token.slice(0, 8)}`;
  const workspace = (session.workspace = await openWorkspace(repo, { project, id, team }));
  let isConcluded = false;
  try {
    view.branch = workspace.branch;
    for (const note of workspace.notes) session.note(note);
    await session.save();
    const tools = await provideTools(config, token, run.runAs);
    const { before, setupNote } = await prepare(session, workspace, repo);
    const bus = await run.worker.buses.forSession(`${id}-${project.name.replace(/[^\w.-]/g, '-').slice(0, 100)}`);
    view.bus = bus.name;
    const baseline = [setupNote, BASELINES[before]].filter(Boolean).join(' ');
    const stage = { session, workspace, limits, bus, tools, templates, baseline };
    const crew = await play(stage, repo, setupNote).finally(() => bus.close());
    if (stop.signal.aborted || view.end === 'not_started') return crew;
    session.enter('checking', 'The members are gone. Checking their work.');
    addConclusion(view, await conclude(repo, workspace, before));
    isConcluded = true;
    return crew;
  } finally {
    if (!isConcluded) addConclusion(view, await salvage(repo, workspace));
    session.log.flush(COMMANDS_SPEAKER);
    await removeTools(config, token);
  }
}

function hasNeverWorked({ view }: Session, crew: readonly RunningMember[]): boolean {
  return view.commits + view.messages === 0 && crew.every(({ startFailure, view }) => startFailure && !view.cost_usd);
}

async function prepare(
  session: Session,
  workspace: Workspace,
  repo: RepoContext,
): Promise<{ before: TestOutcome; setupNote?: string }> {
  const { signal } = session.run.claim.stop;
  const { setup, test } = workspace.commands;
  if (setup !== null) session.log.say(`Setting up: ${setup}`);
  const setUp = await runSetup(repo, workspace);
  signal.throwIfAborted();
  const setupNote = setUp.outcome === 'failed' ? (setUp.note ?? 'The set-up command failed.') : undefined;
  if (setupNote) session.note(setupNote);
  if (test !== null) session.log.say(`Taking a baseline: ${test}`);
  const { outcome: before, note } = await runTests(repo, workspace);
  signal.throwIfAborted();
  session.log.flush(COMMANDS_SPEAKER);
  session.view.tests = { command: test, before };
  if (note) session.note(note);
  return { before, setupNote };
}

async function play(stage: Stage, repo: RepoContext, setupNote: string | undefined): Promise<RunningMember[]> {
  const { session, bus } = stage;
  const crew = await assembleCrew(stage);
  if (setupNote) bus.post('all', setupNote);
  session.run.claim.stop.signal.throwIfAborted();
  Object.assign(session.view, { members: crew.map(({ view }) => view), working_since: new Date().toISOString() });
  session.enter('working', `Starting ${crew.map(({ view }) => view.id).join(', ')} on the bus ${bus.name}.`);
  await session.save();
  const { view } = session;
  view.end = await new Watch(stage, crew, repo).run();
  // At once, since a report that is sent during the clearing up would pass this off as a session that worked.
  if (hasNeverWorked(session, crew))
    Object.assign(view, { end: 'not_started', reason: `No member could start. ${deathsOf(view)}` });
  return crew;
}
