import { readdirSync, readFileSync } from 'node:fs';
import { median } from './stats.ts';

export function medianRssMib(pids: readonly number[]): number {
  return median(
    pids.map((pid) => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024),
  );
}

/** The time that a process's threads have run. The count in `stat` moves in steps of 10 ms, which is too coarse. */
export function cpuMs(pid: number): number {
  const ranNs = (task: string): number => parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8'));
  return readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + ranNs(task) / 1e6, 0);
}

/** The time of the children that a process has waited for, in the kernel's steps of 10 ms. */
export function endedChildrenCpuMs(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return 10 * (Number(fields[13]) + Number(fields[14]));
}
