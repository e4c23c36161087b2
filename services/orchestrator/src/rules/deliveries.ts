import { JOB_LIMITS, type CallParams } from '@agent-cpr/calls';
import { DAY_MS } from '../time.ts';
import { noteEnded, retryWaitMs } from './runs.ts';
import { isOpen, type Delivery, type Draft, type Run } from './state.ts';

const ATTEMPT_LASTS_MS = 300_000;
const NOTE_CHARS_MAX = 2000;
const GIVE_UP_AFTER_MS = DAY_MS;
/** Runs of one job with deliveries still to make. Their output must still be in the store. */
const WAITING_RUNS_MAX = JOB_LIMITS.outputsKept / 2;

const isWaiting = ({ status }: Delivery): boolean => status === 'pending';

type Note = Pick<Delivery, 'note' | 'notedMs' | 'severity'>;

/** Adds a delivery of the run's output, or of `note`, for each of the job's targets. */
export function planDeliveries({ job, world }: Draft, run: Run, all: string[], note?: Note): void {
  const { origin, host = '', deliver = origin ? ['origin'] : [] } = job?.spec ?? {};
  const targets = new Set(deliver.flatMap((target) => (target === 'all' && all.length > 0 ? all : target)));
  const usual = run.worker ?? host;
  const planned = [...targets].map((target): Delivery => ({
    target,
    ...(target === 'origin' && origin
      ? { origin, worker: origin.agent }
      : { worker: world.courierOf(target, usual) ?? usual }),
    status: 'pending',
    attempts: 0,
    dueMs: world.nowMs,
    ...note,
  }));
  run.deliveries = [...run.deliveries.filter((earlier) => earlier.note !== undefined), ...planned];
}

/** Only a worker's result says what `all` means, so a note goes where the last one did. */
export function planNote(draft: Draft, run: Run, text: string, severity: Delivery['severity']): void {
  const note = { note: text.slice(0, NOTE_CHARS_MAX), notedMs: draft.world.nowMs, severity };
  planDeliveries(draft, run, draft.state.team?.all ?? [], note);
  if (isOpen(run)) run.deliveries = run.deliveries.filter(({ target }) => target !== 'all');
  noteEnded(draft, run);
}

export function dueDeliveries(runs: readonly Run[], nowMs: number): { run: Run; delivery: Delivery }[] {
  // A time far ahead was set by a clock that has since gone back.
  const isDue = (delivery: Delivery): boolean =>
    isWaiting(delivery) && (delivery.dueMs <= nowMs || delivery.dueMs > nowMs + GIVE_UP_AFTER_MS);
  // A report names only the run and the target, so a run's notes to one target go one at a time.
  const isFirst = ({ deliveries }: Run, delivery: Delivery): boolean =>
    deliveries.find((one) => isWaiting(one) && one.target === delivery.target) === delivery;
  return runs.flatMap((run) =>
    run.deliveries.filter((one) => isDue(one) && isFirst(run, one)).map((delivery) => ({ run, delivery })),
  );
}

export function takeDelivery(
  { state, world }: Draft,
  worker: string,
  holdMs: number = ATTEMPT_LASTS_MS,
): { run: Run; delivery: Delivery } | undefined {
  const due = dueDeliveries(state.runs, world.nowMs).find(({ delivery }) => delivery.worker === worker);
  if (due) Object.assign(due.delivery, { attempts: due.delivery.attempts + 1, dueMs: world.nowMs + holdMs });
  return due;
}

export function reportDelivery(draft: Draft, worker: string, report: CallParams<'report-parcel'>): void {
  const { state, world } = draft;
  const run = state.runs.find(({ id }) => id === report.run);
  const delivery = run?.deliveries.find(
    (one) => one.target === report.target && one.worker === worker && isWaiting(one),
  );
  if (!run || !delivery) return;
  if (report.outcome === 'failed') return giveUp(draft, run, delivery, report.reason ?? 'The target refused it.');
  if (report.outcome === 'retry') {
    const waitMs = Math.max(report.retry_after_ms ?? 0, retryWaitMs(delivery.attempts));
    Object.assign(delivery, {
      reason: report.reason,
      partsAccepted: report.parts_accepted,
      dueMs: world.nowMs + Math.min(waitMs, GIVE_UP_AFTER_MS),
    });
    return;
  }
  Object.assign(delivery, { status: 'delivered', reason: undefined, note: delivery.note && '' });
  state.undelivered = state.undelivered.filter((target) => target !== delivery.target);
  noteEnded(draft, run);
}

export function expireDeliveries(draft: Draft): void {
  const waiting = draft.state.runs.filter(({ deliveries }) => deliveries.some(isWaiting));
  for (const [index, run] of waiting.entries()) {
    const isCrowdedOut = index < waiting.length - WAITING_RUNS_MAX;
    if (!isCrowdedOut && draft.world.nowMs - (run.endedMs ?? run.waitingSinceMs) <= GIVE_UP_AFTER_MS) continue;
    for (const delivery of run.deliveries.filter(isWaiting)) {
      const cause = delivery.reason ?? `Worker ${delivery.worker} did not take it.`;
      giveUp(
        draft,
        run,
        delivery,
        `${cause} It was given up ${isCrowdedOut ? `behind ${WAITING_RUNS_MAX} newer runs` : 'after a day'}.`,
      );
    }
  }
}

function giveUp(draft: Draft, run: Run, delivery: Delivery, reason: string): void {
  const { state, name } = draft;
  Object.assign(delivery, { status: 'failed', reason });
  noteEnded(draft, run);
  if (state.undelivered.includes(delivery.target)) return;
  state.undelivered = [...state.undelivered, delivery.target].slice(-JOB_LIMITS.deliveries);
  draft.alerts.push({
    id: `${run.id}-undelivered-${delivery.target}`,
    title: `The output of job ${name} did not reach ${delivery.target}`,
    text: `${reason}\nThe output is kept: cpr cron output ${name}`,
    severity: 'warning',
    except: [delivery.target],
  });
}
