import type { Command } from 'commander';
import { report } from '../output.ts';
import { clean } from '../style.ts';
import { jobOf, openSession } from './session.ts';
import { timeLines } from './words.ts';

export async function pause(command: Command): Promise<void> {
  const { cron, globals, options } = await openSession(command, 'changes');
  const job = await cron.pause(jobOf(command), options);
  report(globals, job, () => [`Paused ${job.name}. No slot starts until it is resumed.`]);
}

export async function resume(command: Command): Promise<void> {
  const { cron, globals, options } = await openSession(command, 'changes');
  const job = await cron.resume(jobOf(command), options);
  report(globals, job, (style) => {
    const [next] = timeLines(job.next_at ? [job.next_at] : [], job.timezone ?? undefined, style);
    const otherwise = job.state === 'done' ? 'It has no slot left.' : `It runs after ${job.after.join(', ')}.`;
    return [`Resumed ${job.name}. ${next ? `Next run: ${next}` : otherwise}`];
  });
}

export async function remove(command: Command): Promise<void> {
  const { cron, globals, options } = await openSession(command, 'changes');
  const { job } = await cron.remove(jobOf(command), options);
  report(globals, { ok: true, job }, () => [`Removed ${job}.`]);
}

export async function cancel(command: Command): Promise<void> {
  const job = jobOf(command);
  const { cron, globals, options } = await openSession(command, 'changes');
  const runs = await cron.cancel(job, { ...options, run: command.args[1] });
  report(globals, { ok: true, runs }, () =>
    runs.length === 0
      ? [`${job} has no run that waits or runs.`]
      : runs.map(({ run, outcome, worker }) =>
          clean(outcome === 'running' ? `Told ${worker ?? 'its worker'} to stop ${run}.` : `Cancelled ${run}.`),
        ),
  );
}
