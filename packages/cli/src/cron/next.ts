import { refuseAmbiguous, scheduleOf } from '@agent-cpr/jobs';
import { MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { remark, report } from '../output.ts';
import { clean, indent } from '../style.ts';
import { rethrowAsUsage } from './session.ts';
import { timeLines, zoneHint } from './words.ts';

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/i;

export function next(command: Command): void {
  const globals = globalsOf(command);
  const { tz, from, count = 5 } = command.opts<{ tz?: string; from?: string; count?: number }>();
  const job = { schedule: command.args[0] ?? '', timezone: tz };
  try {
    const fromMs = from === undefined ? Date.now() : timeOf(from, tz);
    const schedule = scheduleOf(job, fromMs);
    refuseAmbiguous(job.schedule);
    const times: string[] = [];
    for (let ms = schedule?.next(fromMs); ms !== undefined && times.length < count; ms = schedule?.next(ms))
      times.push(new Date(ms).toISOString());
    if (!schedule || times.length === 0)
      throw new MeshError('usage', `"${job.schedule}" never fires after ${new Date(fromMs).toISOString()}.`, {
        nextStep: 'Give a later time, or an earlier --from.',
      });
    report(globals, times, (style) => [`Runs ${clean(schedule.inWords)}`, ...indent(timeLines(times, tz, style))]);
  } catch (error) {
    rethrowAsUsage(error);
  }
  const hint = zoneHint(job, (zone) => `add --tz ${zone}`);
  if (hint) remark(globals, (style) => [`${style.yellow('note:')} ${hint}`]);
}

/** Read as a one-shot schedule is, so that a time without an offset is in the schedule's zone. */
function timeOf(text: string, timezone: string | undefined): number {
  const [, day, clock = '00:00', offset = ''] = ISO_TIME.exec(text.trim()) ?? [];
  const ms = day && scheduleOf({ schedule: `${day}T${clock}${offset}`, timezone }, 0)?.next(-1);
  if (typeof ms === 'number') return ms;
  throw new MeshError('usage', '--from must be an ISO time since 1970, such as 2027-03-01T05:30:00Z.');
}
