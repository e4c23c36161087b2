import type { TeamReport } from '@agent-cpr/calls';
import { accountOf, sweepMarked } from '@agent-cpr/proc';
import type { Service } from '@agent-cpr/runtime';
import { salvage } from '@agent-cpr/teams';
import { explain } from '@agent-cpr/protocol';
import { basicEnvironment } from '../run/environment.ts';
import { Capture } from '../run/output.ts';
import { ownUser } from '../run/place.ts';
import { credentialsOf, redactorWith } from './credentials.ts';
import { loadRecord, sessionFolder } from './folder.ts';
import { SessionLog } from './log.ts';
import { sweepSession } from './markers.ts';
import { repoContext } from './repo-context.ts';
import { addConclusion, presentable } from './report.ts';
import { removeTools } from './tools.ts';

const LOST = 'The worker ended during the session.';

/** Ends the processes of a session that a dead worker left, and keeps its commits. Undefined for any other run. */
export async function recoverSession(
  service: Service,
  { job, run, token, runAs }: { job: string; run: string; token: string; runAs?: string },
): Promise<TeamReport | undefined> {
  const { config } = service;
  const folder = sessionFolder(config, job, run);
  const record = await loadRecord(folder);
  if (record?.token !== token) return undefined;
  const { workspace, report } = record;
  const { session } = report;
  const swept = await Promise.all([sweepSession(token, runAs), sweepMarked(token, workspace?.owner)]);
  if (swept.includes(false)) session.notes.push('Some of its processes could not be ended.');
  let { redactor } = service;
  try {
    const { credentials } = await credentialsOf(config, record);
    redactor = redactorWith(redactor, credentials);
    const env = basicEnvironment(runAs === undefined ? ownUser() : await accountOf(runAs));
    // The guard may still be sweeping the session's own mark.
    const repo = repoContext(config, { runAs, env }, record, credentials, `${token}-salvage`);
    if (workspace && session.phase !== 'ended') addConclusion(session, await salvage(repo, workspace));
  } catch (error) {
    session.notes.push(`Its work could not be collected from ${workspace?.path ?? 'the clone'}: ${explain(error)}`);
  }
  await removeTools(config, token);
  for (const member of session.members)
    if (member.state === 'running') Object.assign(member, { state: 'stopped', reason: LOST });
  new SessionLog(folder, new Capture(), redactor).say(`${LOST} It had made ${session.commits} commit(s).`);
  return { ...report, session: presentable({ ...session, phase: 'ended', end: 'lost', reason: LOST }, redactor) };
}
