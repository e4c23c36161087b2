import type { Found } from '../core/types.ts';
import { percentUsed, type Container, type Disk } from '../facts/schema.ts';

export type Thresholds = Record<'warning' | 'critical', number>;
type Verdict = Pick<Found, 'rule' | 'severity' | 'message'>;

/** What `docker stop` and Ctrl-C leave. */
const STOPPED_ON_PURPOSE = [0, 130, 137, 143];

export function fullness(rule: string, what: string, percent: number, thresholds: Thresholds): Verdict[] {
  const severity = (['critical', 'warning'] as const).find((level) => percent > thresholds[level]);
  return severity ? [{ rule, severity, message: `Over ${thresholds[severity]}% of its ${what} used.` }] : [];
}

export function diskFindings(host: string, disk: Disk, thresholds: Thresholds): Found[] {
  const { path, used_bytes, free_bytes, used_inodes = 0, free_inodes } = disk;
  const inodesPercent = free_inodes === undefined ? 0 : percentUsed(used_inodes, free_inodes);
  return [
    ...fullness('disk-full', 'space is', percentUsed(used_bytes, free_bytes), thresholds),
    ...fullness('inodes-full', 'inodes are', inodesPercent, thresholds),
  ].map((verdict) => ({ ...verdict, subject: `${host}:${path}` }));
}

export function judgeContainer({ state, health, exit_code = 0, was_oom_killed }: Container): Verdict | undefined {
  const down = (severity: Found['severity'], message: string): Verdict => ({
    rule: 'container-down',
    severity,
    message,
  });
  if (state === 'restarting') return down('critical', 'It keeps restarting.');
  if (state === 'dead') return down('warning', 'It is dead: Docker could not stop or remove it.');
  if (state === 'exited' && was_oom_killed) return down('warning', 'It was killed for want of memory.');
  if (state === 'exited' && !STOPPED_ON_PURPOSE.includes(exit_code))
    return down('warning', `It exited with status ${exit_code}.`);
  if (state === 'running' && health === 'unhealthy')
    return { rule: 'container-unhealthy', severity: 'warning', message: 'Its health check fails.' };
  return undefined;
}
