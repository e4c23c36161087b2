import { realpath } from 'node:fs/promises';
import { nextProject, type Team } from '@agent-cpr/calls';
import { makePrivateFolder } from '@agent-cpr/files';
import { explain, messageOf } from '@agent-cpr/protocol';
import { discoverProjects, verdictOf, type RepoContext, type Verdict } from '@agent-cpr/teams';
import type { Floor, Run } from '../run/attempt.ts';
import { notStarted, stopped, type Ending } from '../run/ending.ts';
import { credentialsOf, redactorWith } from './credentials.ts';
import { pruneSessions } from './folder.ts';
import { COMMANDS_SPEAKER } from './log.ts';
import { noProjectsIn, pathOnWorker, strayOverrides } from './projects.ts';
import { repoContext } from './repo-context.ts';
import { Session } from './session.ts';
import { workOn } from './work.ts';

/** Carries out one session of a team. It does not throw. */
export async function runSession(run: Run, team: Team, floor: Floor): Promise<Ending> {
  const { claim, worker } = run;
  const { config, log } = worker.service;
  // It lasts for hours, most of them spent waiting for a model.
  floor.leaveSeat(claim);
  claim.startedAt = new Date().toISOString();
  const { credentials, fault } = await credentialsOf(config, team);
  const session = new Session(run, team, credentials, redactorWith(await run.redactor(), credentials));
  let verdict: Verdict;
  try {
    await makePrivateFolder(session.folder);
    await session.save();
    await pruneSessions(config).catch((error: unknown) => log.warn(`Cannot remove old logs: ${messageOf(error)}`));
    if (fault) throw fault;
    verdict = await takeTurn(session, floor);
  } catch (error) {
    const hasWorked = session.view.working_since !== undefined;
    verdict = hasWorked ? { outcome: 'failed', failure: 'crash', reason: explain(error) } : notStarted(explain(error));
    Object.assign(session.view, { end: hasWorked ? 'lost' : 'not_started', reason: verdict.reason });
  }
  // A stop that came too late to keep the work from being pushed has stopped nothing.
  if (claim.stop.signal.aborted && session.view.work?.status !== 'pushed') {
    verdict = stopped(claim.stop.signal);
    Object.assign(session.view, { end: 'stopped', reason: verdict.reason });
  }
  const report = await session.close();
  const reason = verdict.reason && session.redactor.text(verdict.reason);
  return { ...verdict, reason, cost_usd: report.session.cost_usd, team: report };
}

async function takeTurn(session: Session, { workdirs }: Floor): Promise<Verdict> {
  const { run, team, view } = session;
  const { token, stop } = run.claim;
  const repo: RepoContext = {
    ...repoContext(run.worker.service.config, run, team, session.credentials, token),
    signal: stop.signal,
    onOutput: (text) => session.log.printed(COMMANDS_SPEAKER, text),
  };
  const folder = pathOnWorker(team.projects);
  const projects = await discoverProjects(repo, folder, team.exclude);
  session.projects = projects.map(({ name }) => name);
  const name = nextProject(session.projects, session.order);
  const project = projects.find((one) => one.name === name);
  if (!project) throw noProjectsIn(folder);
  for (const stray of strayOverrides(session.team, projects)) session.note(stray);
  view.project = project.name;
  session.enter('preparing', `Preparing ${project.name}.`);
  const key = `project ${await realpath(project.path).catch(() => project.path)}`;
  if (workdirs.isTaken(key)) session.note(`It had to wait for another team's session on ${project.name}.`);
  if (!(await workdirs.take(key, stop.signal))) return stopped(stop.signal);
  const crew = await workOn(session, project, repo).finally(() => workdirs.release(key));
  if (view.end !== 'not_started') return verdictOf(view);
  const failure = crew.some(({ startFailure }) => startFailure === 'auth') ? 'auth' : 'setup';
  return { outcome: 'failed', failure, reason: view.reason };
}
