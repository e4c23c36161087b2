import type { CronStatus, TeamStatus } from '@agent-cpr/client';
import { EXIT, type Finding, type MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { openSession, requireJobName } from '../cron/session.ts';
import { isUnreachable } from '../errors.ts';
import { findingLines } from '../findings.ts';
import type { Globals } from '../globals.ts';
import { nextStepLines, raiseExitStatus, report } from '../output.ts';
import { indent } from '../style.ts';
import { FIRST_TEAM } from './choose.ts';
import { screenLines } from './screen.ts';

/** Those of the mesh's findings that hold up every job. */
const MESH_WIDE = ['halted', 'no_leader'];

export async function status(command: Command): Promise<void> {
  const [named] = command.args;
  const job = named === undefined ? undefined : requireJobName(named);
  const { cron, team, globals, options } = await openSession(command, 'reads');
  let mesh: CronStatus;
  try {
    mesh = await cron.status(options);
  } catch (error) {
    if (!isUnreachable(error)) throw error;
    reportOutage(globals, error);
    return;
  }
  const teams = (await team.status(job, options)).map((one) => ({ ...one, findings: allFindings(one, mesh) }));
  const ok = teams.every(({ findings }) => findings.every(({ severity }) => severity === 'info'));
  if (!ok) raiseExitStatus(EXIT.failed);
  const scheduler = { alive: mesh.leader !== null, ...mesh.leader };
  report(globals, { ok, scheduler, teams }, (style) =>
    teams.length === 0
      ? ['There is no team.', ...nextStepLines(FIRST_TEAM, globals, style)]
      : teams.flatMap((one, index) => [
          ...(index > 0 ? [''] : []),
          ...screenLines(one, mesh, Date.now(), style),
          ...(one.findings.length > 0 ? ['', ...findingLines(one.findings, globals, style)] : []),
        ]),
  );
}

function allFindings({ host, findings }: TeamStatus, mesh: CronStatus): Finding[] {
  const more = mesh.findings.filter(({ code }) => MESH_WIDE.includes(code));
  if (!mesh.workers.some(({ name, live }) => live && name === host))
    more.push({
      severity: 'critical',
      code: 'no_worker',
      message: `Its worker, ${host ?? 'which has no name'}, is not connected.`,
      next_step: 'Start it on that host with `cpr serve worker`.',
    });
  return [...more.filter(({ code }) => !findings.some((own) => own.code === code)), ...findings];
}

function reportOutage(globals: Globals, error: MeshError): void {
  raiseExitStatus(EXIT.unreachable);
  report(globals, { ok: false, scheduler: { alive: false }, teams: [], error: error.toBody() }, (style) => [
    style.bold(style.red('The scheduler does not answer, so no tick is known to fire.')),
    ...indent([
      'While its worker runs, a session goes on under its own limits. It is reported once the scheduler is back.',
      'The place in each rotation is stored, and is not lost.',
    ]),
    '',
    ...findingLines(
      [{ severity: 'critical', code: error.code, message: error.message, next_step: error.nextStep }],
      globals,
      style,
    ),
  ]);
}
