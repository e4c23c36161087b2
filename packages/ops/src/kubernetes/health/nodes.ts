import type { Found } from '../../core/types.ts';
import type { NodeObject } from '../objects.ts';

const BAD_WHEN_TRUE = ['MemoryPressure', 'DiskPressure', 'PIDPressure', 'NetworkUnavailable'];

export function judgeNode({ metadata, spec, status: { conditions } }: NodeObject): Found[] {
  const subject = `Node ${metadata.name}`;
  const found: Found[] = [];
  const ready = conditions.find(({ type }) => type === 'Ready')?.status;
  if (ready !== 'True') {
    const message = ready === 'False' ? 'It is not ready.' : 'Its kubelet does not report.';
    found.push({ rule: 'node-not-ready', subject, severity: 'critical', message });
  }
  for (const { type, status } of conditions)
    if (status === 'True' && BAD_WHEN_TRUE.includes(type))
      found.push({ rule: 'node-condition', subject, key: type, severity: 'warning', message: `It reports ${type}.` });
  if (spec.unschedulable)
    found.push({ rule: 'node-cordoned', subject, severity: 'info', message: 'It is cordoned, and takes no new pods.' });
  return found;
}
