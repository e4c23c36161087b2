import type { JobSummary, RunView } from '@agent-cpr/client';
import type { Command } from 'commander';
import { formatDollars, counted } from '@agent-cpr/protocol';
import { findingLines } from '../findings.ts';
import { nextStepLines, remark, report, warn } from '../output.ts';
import { columns, indent, oneLine, type Style } from '../style.ts';
import { localTime, relativeTime } from '../times.ts';
import { fieldLines } from './diff.ts';
import { jobOf, openSession } from './session.ts';
import { deliveryWords, outcomePaint, spendWords, timeLines, tookOf } from './words.ts';

const RUNS_SHOWN = 20;

export async function list(command: Command): Promise<void> {
  const { cron, globals, options } = await openSession(command, 'reads');
  const jobs = await cron.list(options);
  report(globals, jobs, (style) => {
    if (jobs.length === 0) return ['There are no jobs.', ...nextStepLines('cpr cron add --help', globals, style)];
    const heads = ['JOB', 'STATE', 'SCHEDULE', 'HOST', 'NEXT', 'LAST'].map(style.dim);
    return columns([heads, ...jobs.map((job) => jobRow(job, style))]);
  });
  if (globals.json || jobs.length === 0) return;
  // A next time alone would promise a run that a halt, or a missing worker, will prevent.
  const { findings } = await cron.status(options);
  const [first] = findings.filter(({ severity }) => severity === 'critical');
  if (!first) return;
  warn(globals, [first.message]);
  remark(globals, (style) => indent(nextStepLines('cpr cron status', globals, style)));
}

export async function show(command: Command): Promise<void> {
  const { cron, globals, options } = await openSession(command, 'reads');
  const job = await cron.show(jobOf(command), options);
  report(globals, job, (style) => {
    const times = timeLines(job.next_times, job.spec.timezone, style);
    const facts: [string, string][] = [
      ['runs', oneLine(job.in_words)],
      ...times.map((time, at): [string, string] => [at === 0 ? 'next' : '', time]),
      ['last', lastWords(job, style)],
      ['spend', spendWords(job.spend)],
      ['owner', job.owner],
      ['changed', `${localTime(job.updated_at)} by ${job.updated_by}`],
    ];
    const findings = findingLines(job.findings, globals, style);
    return [
      `${style.bold(job.name)}  ${stateWords(job, style)}`,
      ...indent(columns(facts.map(([label, text]) => [style.dim(label), text]))),
      '',
      ...indent(Object.entries(job.spec).flatMap(([key, value]) => fieldLines(key, value))),
      ...(findings.length > 0 ? ['', ...findings] : []),
      ...(job.spec.team ? ['', ...nextStepLines(`cpr team status ${job.name}`, globals, style)] : []),
    ];
  });
}

export async function runs(command: Command): Promise<void> {
  const job = jobOf(command);
  const { cron, globals, options } = await openSession(command, 'reads');
  const { limit = globals.json ? undefined : RUNS_SHOWN } = command.opts<{ limit?: number }>();
  const found = await cron.runs(job, { ...options, limit: limit && limit + 1 });
  const shown = found.slice(0, limit);
  report(globals, shown, (style) => {
    if (shown.length === 0) return [`${job} has no runs yet.`];
    const heads = ['RUN', 'SLOT', 'OUTCOME', 'TOOK', 'COST', 'NOTES'].map(style.dim);
    return columns([heads, ...shown.map((run) => runRow(run, style))]);
  });
  if (found.length > shown.length) remark(globals, (style) => [style.dim('Older runs are not shown; raise --limit.')]);
}

function jobRow(job: JobSummary, style: Style): string[] {
  const { name, schedule, timezone, after, host, next_at } = job;
  const when = [schedule, timezone && `(${timezone})`, after.length > 0 && `after ${after.join(', ')}`];
  return [
    style.bold(name),
    stateWords(job, style),
    oneLine(when.filter(Boolean).join(' ')),
    host ?? 'any',
    next_at ? relativeTime(next_at, Date.now()) : '-',
    lastWords(job, style),
  ];
}

function stateWords({ state }: JobSummary, style: Style): string {
  const paints = {
    scheduled: String,
    running: style.cyan,
    paused: style.yellow,
    backing_off: style.red,
    done: style.dim,
  };
  return paints[state](state.replace('_', ' '));
}

export function lastWords({ last }: Pick<JobSummary, 'last'>, style: Style): string {
  if (!last) return '-';
  const age = relativeTime(last.slot, Date.now());
  const outcome = last.outcome === 'ok' ? '' : `${last.outcome}, `;
  if (last.delivery === 'failed') return `${style.red(`${outcome}not delivered`)} ${age}`;
  if (last.delivery === 'pending') return `${style.yellow(`${outcome}not yet delivered`)} ${age}`;
  return `${outcomePaint(last.outcome, style)(last.outcome)} ${age}`;
}

function runRow(run: RunView, style: Style): string[] {
  const notes = [
    run.until && `${counted(run.slots ?? 1, 'slot')} until ${localTime(run.until)}`,
    run.by && `started by ${run.by}`,
    run.attempts > 1 && counted(run.attempts, 'attempt'),
    run.reason && oneLine(run.reason),
    run.quiet && run.outcome === 'ok' && 'nothing to deliver',
    ...deliveryWords(run, style),
  ];
  const unknown = run.outcome === 'pending' || run.outcome === 'running' ? '-' : 'unknown';
  return [
    oneLine(run.run),
    localTime(run.slot),
    outcomePaint(run.outcome, style)(run.outcome),
    tookOf(run) ?? '-',
    run.cost_usd === null ? unknown : formatDollars(run.cost_usd),
    notes.filter(Boolean).join('; ').replaceAll('.; ', '; '),
  ];
}
