import { basename } from 'node:path';
import type { TeamStatus } from '@agent-cpr/client';
import {
  livePidsOf,
  readRotationState,
  STARTER_NAME,
  starterJob,
  writeJobFile,
  type RotationState,
} from '@agent-cpr/jobs';
import { commandLineOf, shellQuote } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { openSession, requireJobName, type Session } from '../cron/session.ts';
import { isUnreachable } from '../errors.ts';
import { readInput } from '../input.ts';
import { nextStepLines, remark, report, warn } from '../output.ts';
import { oneLine } from '../style.ts';
import { onlyTeam } from './choose.ts';

export async function importState(command: Command): Promise<void> {
  const [file = ''] = command.args;
  const { job: named, dryRun = false } = command.opts<{ job?: string; dryRun?: boolean }>();
  if (named !== undefined) requireJobName(named);
  const state = readRotationState(file === '-' ? 'stdin' : file, await readInput(file, "the rotation's state file"));
  const session = await openSession(command, dryRun ? 'reads' : 'changes');
  const { globals, options } = session;
  const warnings = [...state.warnings, ...(await survivorWarnings(state))];
  const teams = await session.team.status(undefined, options).catch((error: unknown) => {
    if (!dryRun || !isUnreachable(error)) throw error;
    warnings.push(`${error.message} So it is not known whether there is a team.`);
    return [];
  });
  const names = teams.map(({ job }) => job);
  const job = named ?? onlyTeam(names, 'Name one with --job.');
  const team = teams.find((one) => one.job === job);
  if (!team && names.length > 0)
    throw new MeshError('not_found', `There is no team named ${named ?? ''}.`, {
      nextStep: `The teams are ${names.join(', ')}.`,
    });

  if (team) await takeOver(session, team, state, { dryRun, warnings });
  else {
    const jobs = { [named ?? STARTER_NAME]: starterJob(state) };
    const { project, use_fallback } = state;
    report(globals, { ok: true, imported: false, project, use_fallback, jobs, warnings }, () => [
      writeJobFile(jobs).trimEnd(),
    ]);
    const nextStep = `Save that as team.yaml, check its folder and models, add \`run_as\` so that members cannot read the worker's keys, and run \`cpr cron apply team.yaml\`. Then run \`cpr team import ${shellQuote(file)}\` again.`;
    remark(globals, (style) => [
      `Nothing was imported, for want of a team job. With one, it would go on ${placeWords(project, use_fallback)}.`,
      ...nextStepLines(nextStep, globals, style),
    ]);
  }
  warn(globals, warnings);
}

async function takeOver(
  session: Session,
  { job, projects }: TeamStatus,
  state: RotationState,
  { dryRun, warnings }: { dryRun: boolean; warnings: string[] },
): Promise<void> {
  const { cron, team, globals, options } = session;
  const { project } = state;
  const lacksFallback = state.use_fallback === true && !(await cron.show(job, options)).spec.team?.fallback;
  if (lacksFallback)
    warnings.push(`That rotation is on its fallback, but ${job} has none, so it keeps its first choice.`);
  const isGone = project !== null && projects.length > 0 && !projects.includes(project);
  if (isGone) warnings.push(`${job} has no project named ${project}, so it goes on with the next by name.`);
  const use_fallback = lacksFallback ? null : state.use_fallback;
  const place = { ...(project !== null && { project, moves_on: false }), use_fallback: use_fallback ?? undefined };
  if (!dryRun) await team.place(job, place, options);
  const words = placeWords(
    isGone ? (projects.find((name) => name > project) ?? projects[0] ?? null) : project,
    use_fallback,
  );
  report(globals, { ok: true, imported: !dryRun, job, project, use_fallback, warnings }, () =>
    dryRun
      ? [`Dry run, nothing was changed. ${job} would go on ${words}.`]
      : [`${job} goes on ${words}.`, 'Turn the old rotation off, or both will work on the same projects.'],
  );
}

function placeWords(project: string | null, usesFallback: boolean | null): string {
  const cli = usesFallback === null ? '' : `, on its ${usesFallback ? 'fallback' : 'first choice of CLI'}`;
  return oneLine(`${project === null ? 'where it stands' : `with ${project}`}${cli}`);
}

/** A pid may have gone to another program since, so each is shown with what it runs, and none is signalled. */
async function survivorWarnings(state: RotationState): Promise<string[]> {
  const { session } = state;
  if (!session) return [];
  const live = livePidsOf(state);
  const shown = await Promise.all(
    live.map(async (pid) => `${pid} (${basename((await commandLineOf(pid))[0] ?? 'unknown').slice(0, 40)})`),
  );
  const old = `The old session${session.project === null ? '' : ` on ${session.project}`}`;
  return [
    ...(shown.length > 0
      ? [
          `${old} may still be at work: pid ${shown.join(' and ')} on this host. Let it end, or stop it, before the next tick.`,
        ]
      : []),
    `${old} is not taken over. Push what it left in ${session.path ?? 'its checkout'} yourself.`,
  ];
}
