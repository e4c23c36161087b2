import type { Found } from '../../core/types.ts';
import type { WarningEvent } from '../objects.ts';
import { isRecent, type Policy } from './policy.ts';
import type { SubjectOf } from './subjects.ts';

/** An event's own text is left out: it changes with each pod, and can quote a probe's output. */
export function judgeEvents(events: readonly WarningEvent[], subjectOf: SubjectOf, policy: Policy): Found[] {
  const groups = new Map<string, { subject: string; reason: string; count: number }>();
  for (const event of events) {
    const { series, lastTimestamp, eventTime, metadata } = event;
    if (!isRecent(series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp, policy))
      continue;
    const subject = subjectOf(event.involvedObject);
    const reason = event.reason || 'no reason given';
    const key = `${subject} ${reason}`;
    const count = (groups.get(key)?.count ?? 0) + (series?.count || event.count || 1);
    groups.set(key, { subject, reason, count });
  }
  return [...groups.values()]
    .filter(({ count }) => count >= policy.events_min)
    .map(({ subject, reason }) => ({
      rule: 'warning-events',
      subject,
      key: reason,
      severity: 'warning',
      message: `Kubernetes keeps warning about it: ${reason}.`,
    }));
}
