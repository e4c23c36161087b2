import type { CronStatus } from '@agent-cpr/client';
import { rethrowNamingFullStore } from '@agent-cpr/jobs';
import { counted, EXIT } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { findingLines } from '../findings.ts';
import { configOf } from '../globals.ts';
import { raiseExitStatus, report } from '../output.ts';
import { columns, indent, oneLine, type Style } from '../style.ts';
import { relativeTime } from '../times.ts';
import { openSession } from './session.ts';
import { spendWords } from './words.ts';

export async function status(command: Command): Promise<void> {
  const { cron, globals, options } = await openSession(command, 'reads');
  const found = await cron
    .status(options)
    .catch(async (error: unknown) => rethrowNamingFullStore(error, await configOf(command)));
  if (!found.will_fire) raiseExitStatus(EXIT.failed);
  report(globals, found, (style) => [
    style.bold(found.will_fire ? style.green('Jobs will fire.') : style.red('Some or all jobs will not fire.')),
    ...indent(factLines(found, style)),
    ...(found.findings.length > 0 ? ['', ...findingLines(found.findings, globals, style)] : []),
  ]);
}

function factLines({ leader, replicas, jobs, workers, spend }: CronStatus, style: Style): string[] {
  const leads =
    leader &&
    `${oneLine(leader.host)}, pid ${leader.pid}, last round ${relativeTime(leader.last_round_at, Date.now())}`;
  const workerTexts = workers.map(({ name, live, running, concurrency, agents }) =>
    live
      ? oneLine(`${name}: running ${running} of ${concurrency}; agents: ${agents.join(', ') || 'none'}`)
      : `${name}: ${style.red('not connected')}`,
  );
  const rows = [
    ['leader', leads ?? style.red('none')],
    ['store', counted(replicas, 'replica')],
    ['jobs', `${jobs.total} in all, ${jobs.paused} paused`],
    ['runs', `${jobs.running} running, ${jobs.pending} waiting`],
    ...(workers.length > 0 ? workerTexts : [style.red('none')]).map((text, at) => [at === 0 ? 'workers' : '', text]),
    ['spend', spendWords(spend)],
  ];
  return columns(rows.map(([label = '', text = '']) => [style.dim(label), text]));
}
