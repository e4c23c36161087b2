import type { Incoming } from '@agent-cpr/bus';
import { jobSubjects, workerBeatSchema } from '@agent-cpr/calls';
import { eventSchema, isName, readAnnouncement, subjects } from '@agent-cpr/protocol';
import type { Throttle } from '@agent-cpr/runtime';
import { allJobNames, type Core } from './core.ts';

export function hearWorker(core: Core, { subject, data }: Incoming): void {
  const name = subject.slice(jobSubjects.worker('').length);
  const beat = readAnnouncement(workerBeatSchema, data);
  if (!beat || !isName(name) || subject !== jobSubjects.worker(name)) return;
  const hasComeUp = core.workers.hear(name, beat);
  if (!core.ticker.isOn) return;
  // It is tried again at the next beat.
  core.workers.remember(name, beat).catch(() => undefined);
  for (const job of hasComeUp ? allJobNames(core) : [])
    if (core.ledger.stateOf(job).runs.length > 0) core.ticker.plan(job, true);
}

export function keepEvent({ history }: Core, throttle: Throttle, { subject, data }: Incoming): void {
  const source = subject.split('.')[2] ?? '';
  const event = readAnnouncement(eventSchema, data);
  const release =
    event &&
    isName(source) &&
    subject.startsWith(subjects.event(source, '')) &&
    throttle.admit(`events of ${source}`, performance.now());
  // Its host has the full record, so an event that the store cannot take now is let go.
  if (release) history.saveEvent({ ...event, source }).then(release, release);
}
