import type { Job } from '@agent-cpr/calls';
import { explain, MeshError } from '@agent-cpr/protocol';
import { refuseAmbiguous, scheduleOf } from './schedule/schedule.ts';
import { zoneNamed } from './schedule/zone.ts';
import { teamFaults } from './team/faults.ts';

export interface JobFault {
  /** The field to correct, unless the fault is the whole job's. */
  key?: keyof Job;
  /** The way to the value inside that field. */
  within?: string[];
  message: string;
}

/** Fields that mean nothing without another. */
const NEEDS = [
  ['prompt', ['agent', 'model', 'provider', 'skills', 'toolsets']],
  ['after', ['max_age', 'after_timeout']],
  ['script', ['script_style']],
] as const;

/** What is wrong with one job, each as a sentence with its fix. With `nowMs` the schedule is new: it must fire, and have one meaning. */
export function jobFaults(job: Job, nowMs?: number): string[] {
  return faultsByKey(job, nowMs).map(({ message }) => message);
}

export function faultsByKey(job: Job, nowMs?: number): JobFault[] {
  const has = (key: keyof Job): boolean => {
    const value = job[key];
    return Array.isArray(value) ? value.length > 0 : typeof value === 'string' ? value.trim() !== '' : !!value;
  };
  const faults = scheduleFaults(job, nowMs);
  const add = (key: keyof Job | undefined, message: string): void => void faults.push({ key, message });
  if (job.team) faults.push(...teamFaults(job, job.team, has));
  else if (!has('script') && !has('prompt'))
    add(undefined, 'It has neither a script nor a prompt. Give it one, or both.');
  if (job.schedule === undefined && !has('after'))
    add(undefined, 'It has neither a schedule nor after, so it would never run. Add a schedule, such as "every 5m".');
  for (const [needed, keys] of NEEDS.filter(([needed]) => !job.team || needed === 'after'))
    for (const key of has(needed) ? [] : keys.filter(has))
      add(key, `It has ${key} but no ${needed}. Add ${needed}, or remove ${key}.`);
  if (job.deliver?.includes('origin') && !job.origin)
    add('deliver', 'It delivers to origin but has no origin. Add origin: {agent, platform, chat}, or name a target.');
  if (job.toolsets?.some((toolset) => /(^|,)\s*cronjob\s*(,|$)/i.test(toolset)))
    add('toolsets', 'A run may not create or change jobs. Remove cronjob from toolsets.');
  for (const name of Object.keys(job.env ?? {}).filter((variable) => /^(CPR|NATS)_/i.test(variable)))
    add('env', `It sets ${name}, but names that start with CPR_ or NATS_ are the mesh's own. Choose another name.`);
  return faults;
}

function scheduleFaults(job: Job, nowMs: number | undefined): JobFault[] {
  let key: keyof Job = 'timezone';
  try {
    zoneNamed(job.timezone);
    key = 'schedule';
    const schedule = scheduleOf(job, nowMs ?? 0);
    if (nowMs !== undefined) refuseAmbiguous(job.schedule ?? '');
    if (!schedule?.isOneShot) return [];
    const faults: JobFault[] = [];
    if ((job.repeat ?? 1) !== 1) {
      const often = job.repeat === 0 ? 'for ever' : `${job.repeat ?? 1} times`;
      const length = /\bin\s+(.+)/i.exec(job.schedule ?? '')?.[1] ?? '1d';
      faults.push({
        key: 'repeat',
        message: `Its schedule says once, but repeat says ${often}. Remove repeat to run once, or use a schedule such as "every ${length}" to run ${often}.`,
      });
    }
    if (nowMs !== undefined && schedule.next(nowMs) === undefined)
      faults.push({ key, message: `It would run ${schedule.inWords}, which is in the past. Give a later time.` });
    return faults;
  } catch (error) {
    if (!(error instanceof MeshError)) throw error;
    return [{ key, message: explain(error) }];
  }
}
