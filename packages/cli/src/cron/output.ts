import { callsModel } from '@agent-cpr/calls';
import type { RunOutput, RunView } from '@agent-cpr/client';
import { formatDollars, EXIT, MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { nextStepLines, printJsonText, printOutput, raiseExitStatus, remark, report } from '../output.ts';
import { untilStopped } from '../stopping.ts';
import { indent, labelled, oneLine, roomOn, type Style } from '../style.ts';
import { jobOf, openSession, type Session } from './session.ts';
import { deliveryWords, outcomePaint, tookOf } from './words.ts';

const PENDING_NOTICE_MS = 2000;

const isOpen = ({ outcome }: RunView): boolean => outcome === 'pending' || outcome === 'running';

export async function run(command: Command): Promise<void> {
  const job = jobOf(command);
  const session = await openSession(command, 'changes');
  const { cron, globals, options } = session;
  const started = await cron.run(job, options);
  if (command.opts<{ wait?: boolean }>().wait) {
    const ended = await follow(session, started, {
      answerOnly: !process.stdout.isTTY && callsModel((await cron.show(job, options)).spec),
    });
    if (ended.outcome !== 'ok') raiseExitStatus(EXIT.failed);
    return;
  }
  const isUnderWay = isOpen(started) || started.outcome === 'ok';
  if (!isUnderWay) raiseExitStatus(EXIT.failed);
  const nextStep = `cpr cron output ${job} ${started.run} --follow`;
  report(globals, started, (style) => [
    ...runLines(started, style),
    ...indent(isUnderWay ? nextStepLines(nextStep, globals, style) : []),
  ]);
}

export async function output(command: Command): Promise<void> {
  const job = jobOf(command);
  const session = await openSession(command, 'reads');
  const { cron, globals, options } = session;
  const isFollowing = command.opts<{ follow?: boolean }>().follow;
  const id = command.args[1] ?? (isFollowing ? await runAboutToStart(session, job) : undefined);
  const found = await cron.output(job, { ...options, run: id });
  if (isFollowing && isOpen(found.run)) await follow(session, found.run);
  else if (globals.json) printJsonText(jsonOf(found));
  else showStored(session, found);
}

function showStored(session: Session, found: RunOutput): void {
  const { job } = found.run;
  if (found.output === null)
    throw isOpen(found.run)
      ? new MeshError('busy', `${found.run.run} is still ${found.run.outcome}, so its output is not stored yet.`, {
          nextStep: `cpr cron output ${job} ${found.run.run} --follow`,
        })
      : new MeshError('not_found', `The output of ${found.run.run} is no longer kept.`, {
          nextStep: `cpr cron runs ${job}`,
        });
  printOutput(found.output);
  conclude(session, found.run, found.output);
}

/** Straight after `cron run`, the run that is meant may not have been claimed yet. */
async function runAboutToStart({ cron, options }: Session, job: string): Promise<string | undefined> {
  const open = (await cron.runs(job, { ...options, limit: 100 })).filter(isOpen);
  return open.some(({ outcome }) => outcome === 'running') ? undefined : open.at(-1)?.run;
}

/** With `answerOnly` an agent's progress is left out, so that a pipe gets just what is stored. */
async function follow(session: Session, { job, run: id }: RunView, { answerOnly = false } = {}): Promise<RunView> {
  const { cron, globals, options } = session;
  let noticeAtMs = performance.now() + PENDING_NOTICE_MS;
  let lastText = '';
  const ended = await cron.wait(job, id, {
    ...options,
    signal: untilStopped(),
    onOutput: globals.json || answerOnly ? undefined : (text) => printOutput((lastText = text)),
    onRun({ outcome, reason }) {
      if (outcome !== 'pending' || performance.now() < noticeAtMs) return;
      noticeAtMs = Infinity;
      remark(globals, (style) => [style.dim(oneLine(`${id} waits. ${reason ?? 'No worker has taken it yet.'}`))]);
    },
  });
  if (answerOnly && !globals.json) printOutput(ended.output ?? '');
  if (globals.json) printJsonText(jsonOf(ended));
  else conclude(session, ended.run, lastText);
  if (isOpen(ended.run))
    remark(globals, (style) =>
      nextStepLines(`It goes on. To stop it: \`cpr cron cancel ${job} ${id}\``, globals, style),
    );
  return ended.run;
}

const jsonOf = (found: RunOutput): string => JSON.stringify({ ...found.run, output: found.output });

function conclude({ globals }: Session, ended: RunView, lastText: string): void {
  if (process.stdout.isTTY && /[^\n]$/.test(lastText)) printOutput('\n');
  remark(globals, (style) => runLines(ended, style));
}

function runLines(view: RunView, style: Style): string[] {
  const { outcome, worker, reason, cost_usd } = view;
  const took = tookOf(view);
  const cost = cost_usd === null ? (took ? 'cost unknown' : '') : cost_usd > 0 && formatDollars(cost_usd);
  const facts = [outcomePaint(outcome, style)(outcome), took && `took ${took}`, worker && `on ${worker}`, cost];
  const details = [...(reason ? [oneLine(reason)] : []), ...deliveryWords(view, style)];
  return [
    `${style.bold(oneLine(view.run))}: ${facts.filter(Boolean).join(', ')}`,
    ...details.flatMap((text) => labelled('  ', text, roomOn(process.stderr))),
  ];
}
