import type { Found } from '../../core/types.ts';
import type { Pod } from '../objects.ts';
import { isPastGrace, isRecent, type Policy } from './policy.ts';

const LOOP_RESTARTS_MIN = 3;
const IMAGE_FAULTS = ['ImagePullBackOff', 'ErrImagePull', 'ErrImageNeverPull', 'InvalidImageName'];
const START_FAULTS = ['CreateContainerConfigError', 'CreateContainerError', 'RunContainerError'];

export type Fault = Omit<Found, 'subject'>;

export function judgePod({ metadata, status }: Pod, policy: Policy): Fault[] {
  const warning = (rule: string, message: string): Fault[] => [{ rule, severity: 'warning', message }];
  if (metadata.deletionTimestamp)
    return isPastGrace(metadata.deletionTimestamp, policy)
      ? warning('pod-terminating', 'A pod is stuck in deletion.')
      : [];
  if (status.phase === 'Succeeded') return [];
  if (status.reason === 'Evicted') {
    // An evicted pod stays listed long after it was replaced.
    const times = [metadata.creationTimestamp, ...status.conditions.map((one) => one.lastTransitionTime)];
    return times.some((time) => isRecent(time, policy)) ? warning('pod-evicted', 'A pod was evicted.') : [];
  }

  const containers = [...status.initContainerStatuses, ...status.containerStatuses];
  const faults = containers.flatMap((container) => judgeContainer(container, policy));
  if (faults.length > 0) return faults;
  if (status.phase === 'Failed' && metadata.ownerReferences.length === 0) return warning('pod-failed', 'It failed.');
  if (status.phase !== 'Pending' || !isPastGrace(metadata.creationTimestamp, policy)) return [];
  const hasNoNode = status.conditions.some((one) => one.type === 'PodScheduled' && one.status === 'False');
  return warning('pod-pending', hasNoNode ? 'A pod fits on no node.' : 'A pod does not start.');
}

function judgeContainer(container: Pod['status']['containerStatuses'][number], policy: Policy): Fault[] {
  const { name, state, lastState, ready, restartCount } = container;
  const faults: Fault[] = [];
  const add = (rule: string, severity: Fault['severity'], fault: string): void =>
    void faults.push({ rule, key: name, severity, message: `Container ${name} ${fault}.` });
  const waiting = state.waiting?.reason ?? '';
  // A crash loop shows as CrashLoopBackOff only between its attempts.
  const isMidAttempt =
    !ready && restartCount >= LOOP_RESTARTS_MIN && !isPastGrace(lastState.terminated?.finishedAt, policy);
  if (waiting === 'CrashLoopBackOff' || isMidAttempt) add('crash-loop', 'critical', 'keeps crashing');
  if (IMAGE_FAULTS.includes(waiting)) add('image-pull', 'critical', 'cannot get its image');
  if (START_FAULTS.includes(waiting)) add('container-start', 'critical', `cannot start (${waiting})`);
  const ends = [state.terminated, lastState.terminated];
  if (ends.some((end) => end?.reason === 'OOMKilled' && isRecent(end.finishedAt, policy)))
    add('oom-killed', 'warning', 'ran out of memory');
  return faults;
}
