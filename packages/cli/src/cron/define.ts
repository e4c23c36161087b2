import type { Applied, ApplyOptions, Jobs } from '@agent-cpr/client';
import { importHermesJobs, parseJob, readJobFile, writeJobFile } from '@agent-cpr/jobs';
import { counted, isName, MeshError, NAME_RULE } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf } from '../globals.ts';
import { readInput } from '../input.ts';
import { printJsonText, remark, report, warn } from '../output.ts';
import { appliedLines } from './diff.ts';
import { jobOf, openSession, rethrowAsUsage, type Session } from './session.ts';
import { typedJob, type JobFlags } from './typed-job.ts';

export async function apply(command: Command): Promise<void> {
  const [file = ''] = command.args;
  const { dryRun = false, prune } = command.opts<ApplyOptions>();
  const session = await openSession(command, dryRun ? 'reads' : 'changes');
  const { jobs, warnings } = readJobFile(file === '-' ? 'stdin' : file, await readInput(file, 'a YAML file of jobs'));
  // An empty pipe, or a file that was cut to nothing, must not remove every job.
  if (prune && Object.keys(jobs).length === 0)
    throw new MeshError('usage', 'The file has no jobs, so --prune would remove them all. Nothing was changed.', {
      nextStep: 'Check the file. To remove the last jobs, use `cpr cron remove`.',
    });
  const applied = await session.cron.apply(jobs, { ...session.options, dryRun, prune }).catch(rethrowAsUsage);
  showApplied(session, { ...applied, warnings: [...warnings, ...applied.warnings] }, jobs, dryRun);
}

export async function add(command: Command): Promise<void> {
  const name = jobOf(command);
  const { dryRun = false, ...flags } = command.opts<JobFlags & { dryRun?: boolean }>();
  const session = await openSession(command, dryRun ? 'reads' : 'changes');
  const jobs = { [name]: parseJob(name, typedJob(flags)) };
  const applied = await addNew(session, jobs, dryRun);
  if (session.globals.timeout !== undefined && flags.runTimeout === undefined)
    applied.warnings.push("--timeout is only this command's wait for a reply. A run's limit is --run-timeout.");
  showApplied(session, applied, jobs, dryRun);
}

export async function importJobs(command: Command): Promise<void> {
  const globals = globalsOf(command);
  const { dryRun, host, hermesHome } = command.opts<{ dryRun?: boolean; host?: string; hermesHome?: string }>();
  if (host !== undefined && !isName(host)) throw new MeshError('usage', `--host must be ${NAME_RULE}.`);
  const session = dryRun ? undefined : await openSession(command, 'changes');
  const place = { host: host ?? (await configOf(command)).name, home: hermesHome };
  const { jobs, warnings } = await importHermesJobs(command.args[0] ?? '', place).catch(rethrowAsUsage);
  if (!session) {
    if (globals.json) printJsonText(JSON.stringify({ jobs, warnings }));
    else process.stdout.write(writeJobFile(jobs));
    warn(globals, warnings);
    remark(globals, () => [`Dry run: ${counted(Object.keys(jobs).length, 'job')} read, and nothing was changed.`]);
    return;
  }
  const applied = await addNew(session, jobs, false);
  showApplied(session, { ...applied, jobs, warnings: [...applied.warnings, ...warnings] }, jobs, false);
}

export async function exportJobs(command: Command): Promise<void> {
  const { cron, globals, options } = await openSession(command, 'reads');
  const jobs = await cron.export(options);
  if (globals.json) printJsonText(JSON.stringify({ jobs }));
  else process.stdout.write(writeJobFile(jobs));
}

/** A name that is taken is a refusal, and any other fault is wrong usage. */
async function addNew({ cron, options }: Session, jobs: Jobs, dryRun: boolean): Promise<Applied> {
  try {
    return await cron.apply(jobs, { ...options, dryRun, onlyNew: true });
  } catch (error) {
    if (!(error instanceof MeshError && error.code === 'bad_request')) throw error;
    const { changes } = await cron.apply(jobs, { ...options, dryRun: true }).catch(rethrowAsUsage);
    const taken = changes.filter(({ change }) => change === 'changed');
    if (taken.length === 0) rethrowAsUsage(error);
    const lines = taken.map(
      ({ name, fields }) => `${name} exists already, and differs in: ${fields.map(({ key }) => key).join(', ')}.`,
    );
    throw new MeshError('failed', [...lines, 'Nothing was changed.'].join('\n'), {
      nextStep: 'To replace a job, put it in a file for `cpr cron apply`, or first use `cpr cron remove`.',
    });
  }
}

function showApplied({ globals }: Session, applied: Applied & { jobs?: Jobs }, jobs: Jobs, isDryRun: boolean): void {
  report(globals, { ok: true, dry_run: isDryRun, ...applied }, (style) => appliedLines(applied, jobs, isDryRun, style));
  warn(globals, applied.warnings);
}
