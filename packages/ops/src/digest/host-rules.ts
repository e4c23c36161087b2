import type { OpsSettings } from '../core/settings.ts';
import type { Found } from '../core/types.ts';
import { percentUsed, type Container, type Disk, type PartName, type Parts } from '../facts/schema.ts';
import { fullness, type Thresholds } from './fullness.ts';

/** The rules on one part of a host's facts. */
export interface HostRules<Name extends PartName = PartName> {
  /** What reports and `digest.skip` call them. It goes into the id of each finding, so it never changes. */
  source: string;
  part: Name;
  judge(value: Parts[Name], host: string, settings: OpsSettings): Found[];
}

const hostRules = <Name extends PartName>(rules: HostRules<Name>): HostRules => rules;

/** Each entry is a source of the digest. */
export const HOST_RULES: HostRules[] = [
  hostRules({
    source: 'disks',
    part: 'disks',
    judge: (disks, host, { digest }) => disks.flatMap((disk) => judgeDisk(`${host}:${disk.path}`, disk, digest.disks)),
  }),
  hostRules({
    source: 'units',
    part: 'failed_units',
    judge: (units, host) =>
      units.map((unit) => ({
        rule: 'unit-failed',
        subject: `${host}/${unit}`,
        severity: 'warning',
        message: 'The unit has failed.',
      })),
  }),
  hostRules({
    source: 'containers',
    part: 'containers',
    judge: (containers, host) => containers.flatMap((one) => judgeContainer(`${host}/${one.name}`, one)),
  }),
];

function judgeDisk(subject: string, disk: Disk, thresholds: Thresholds): Found[] {
  const { used_bytes, free_bytes, used_inodes = 0, free_inodes } = disk;
  const inodesPercent = free_inodes === undefined ? 0 : percentUsed(used_inodes, free_inodes);
  return [
    ...fullness('disk-full', subject, 'space is', percentUsed(used_bytes, free_bytes), thresholds),
    ...fullness('inodes-full', subject, 'inodes are', inodesPercent, thresholds),
  ];
}

/** What `docker stop` and Ctrl-C leave. */
const STOPPED_ON_PURPOSE = [0, 130, 137, 143];

function judgeContainer(subject: string, { state, health, exit_code = 0, was_oom_killed }: Container): Found[] {
  const down = (severity: Found['severity'], message: string): Found[] => [
    { rule: 'container-down', subject, severity, message },
  ];
  if (state === 'restarting') return down('critical', 'It keeps restarting.');
  if (state === 'dead') return down('warning', 'It is dead: Docker could not stop or remove it.');
  if (state === 'exited' && was_oom_killed) return down('warning', 'It was killed for want of memory.');
  if (state === 'exited' && !STOPPED_ON_PURPOSE.includes(exit_code))
    return down('warning', `It exited with status ${exit_code}.`);
  if (state === 'running' && health === 'unhealthy')
    return [{ rule: 'container-unhealthy', subject, severity: 'warning', message: 'Its health check fails.' }];
  return [];
}
