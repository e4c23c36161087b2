import { isFinal } from '@agent-cpr/calls';
import type { Task } from '@agent-cpr/client';
import type { RemoteTask } from '@agent-cpr/peers';
import { counted, EXIT } from '@agent-cpr/protocol';
import { nextStepLines, print, raiseExitStatus, report } from '../output.ts';
import { clean, oneLine, styleFor } from '../style.ts';
import type { Session } from './session.ts';

type AnyTask = Task | RemoteTask;

const receiverOf = (task: AnyTask): string => oneLine('to' in task ? task.to : task.peer);

/** On stderr, so that stdout holds only the answer or the JSON. */
export function note(text: string): void {
  print([styleFor(process.stderr).yellow(text)], process.stderr);
}

/** `why`: the reason that it is still waiting. */
export function showTask(session: Session, task: AnyTask, why?: string): void {
  const { globals } = session;
  const { state, answer, flags = [] } = task;
  const hasFailed = isFinal(state) && state !== 'completed';
  if (hasFailed) raiseExitStatus(EXIT.failed);
  const isAnswered = answer !== null && answer !== '' && (state === 'completed' || state === 'input-required');
  const status = [statusLine(task), ...(why ? [why] : [])];
  const next = (stream: NodeJS.WriteStream): string[] => nextStepLines(nextStep(task), globals, styleFor(stream));
  report(globals, { ok: !hasFailed, ...forJson(task), waiting: why }, () =>
    isAnswered ? [clean(answer).trimEnd()] : [...status, ...next(process.stdout)],
  );
  if (globals.json) return;
  if (isAnswered && state !== 'completed') print([...status, ...next(process.stderr)], process.stderr);
  if (flags.length > 0) note(`The guards noticed: ${oneLine(flags.join(', '))}.`);
  const artifacts = 'artifacts' in task ? (task.artifacts?.length ?? 0) : 0;
  if (artifacts > 0) note(`Task ${task.task} has ${counted(artifacts, 'artifact')}, which --json shows.`);
}

export function showCanceled({ globals }: Session, task: AnyTask): void {
  const ok = task.state === 'canceled';
  if (!ok) raiseExitStatus(EXIT.failed);
  report(globals, { ok, ...forJson(task) }, () => [
    ok ? `Task ${task.task} is canceled.` : `Task ${task.task} was not canceled: its state is ${task.state}.`,
  ]);
}

/** `jq -r .answer` puts it on a terminal too. */
function forJson(task: AnyTask): AnyTask {
  return { ...task, answer: task.answer && clean(task.answer) };
}

function statusLine(task: AnyTask): string {
  const to = receiverOf(task);
  const words = {
    submitted: `is submitted, and waits for ${to}`,
    working: `is with ${to}, who is working on it`,
    'input-required': `needs more input for ${to}`,
    completed: `is completed: ${to} has read it, and gave no answer`,
    failed: `to ${to} failed`,
    rejected: `to ${to} was rejected`,
    canceled: `to ${to} was canceled`,
  }[task.state];
  return `Task ${task.task} ${words}.${task.reason ? ` ${oneLine(task.reason)}` : ''}`;
}

function nextStep(task: AnyTask): string | undefined {
  if (task.state === 'input-required') return `cpr ask ${receiverOf(task)} TEXT --task ${task.task}`;
  if (task.state === 'failed' && 'to' in task) return `The log of ${task.to}'s bridge may say more.`;
  return isFinal(task.state) ? undefined : `cpr task ${task.task} --wait`;
}
