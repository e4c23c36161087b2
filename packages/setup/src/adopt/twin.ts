import type { Job, Jobs, RunView } from '@agent-cpr/calls';
import { scheduleOf, textOf, zoneNamed, type HermesJob } from '@agent-cpr/jobs';
import { isRecord } from '@agent-cpr/protocol';
import * as z from 'zod';

const MARK = 'Moved to agent-cpr';
const PAUSE_FIELDS = ['enabled', 'state', 'paused_at', 'paused_reason'] as const;
/** Hermes itself passes over a slot that is later than this. */
const OVERDUE_MS = 2 * 3_600_000;
/** A slot that has left no record for this long was passed over, or its run has died. */
const RUN_MS_MAX = 3_600_000;
/** Hermes reads its clock anew for each field. */
const CLOCK_SLACK_MS = 5000;

/** A job of Hermes, and the one on the mesh that takes its slots over. */
export const twinSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** False for a job that was on the mesh before. */
  isAdded: z.boolean(),
  schedule: z.string().optional(),
  timezone: z.string().optional(),
  /** What pausing changes, as it was. */
  before: z.partialRecord(z.enum(PAUSE_FIELDS), z.unknown()),
  /** Runs up to this slot were the mesh's own, before the move. */
  earlierSlot: z.string().optional(),
});
export type Twin = z.infer<typeof twinSchema>;

/** The jobs of one home that a move pauses. For a rotation, they are those that tick it. */
export const twinsSchema = z.object({ home: z.string(), twins: z.array(twinSchema) });
export type Twins = z.infer<typeof twinsSchema>;

export function pauseFieldsOf(job: HermesJob): Twin['before'] {
  return Object.fromEntries(PAUSE_FIELDS.flatMap((key) => (key in job ? [[key, job[key]]] : [])));
}

export const isPaused = (job: HermesJob): boolean => job.enabled === false || job.state === 'paused';

/** Resuming it in Hermes takes the mark away. */
export const isHandedOver = (job: HermesJob): boolean => isPaused(job) && !!textOf(job.paused_reason)?.startsWith(MARK);

/** A warning for a job that has moved, and was then resumed in Hermes. Only its owner knows which side is meant. */
export function doubleRunOf(job: HermesJob, { id, name }: Pick<Twin, 'id' | 'name'>, onMesh: Jobs): string[] {
  if (isPaused(job) || !onMesh[name] || onMesh[name].paused) return [];
  return [
    `${name} runs twice: it has moved, and was resumed in Hermes. ` +
      `Stop one with \`hermes cron pause ${id}\` or \`cpr cron pause ${name}\`.`,
  ];
}

export function handOver(job: HermesJob, { name }: Twin, nowMs: number): void {
  if (isPaused(job)) return;
  const paused_reason = `${MARK} as ${name}. To bring it back: cpr adopt --undo`;
  Object.assign(job, { enabled: false, state: 'paused', paused_at: new Date(nowMs).toISOString(), paused_reason });
}

/** Whether Hermes has let the job's slot go by, as when its gateway does not run. */
export function isOverdue(job: HermesJob, atMs: number): boolean {
  return atMs - Date.parse(textOf(job.next_run_at) ?? '') > OVERDUE_MS;
}

/**
 * Whether Hermes may be at work on the job. It moves `next_run_at` on when a run starts, and records the run only when it
 * ends. A job that was just resumed or rescheduled looks the same. No run is older than `gatewayStartMs`.
 */
export function seemsToRun(source: HermesJob, job: Job, nowMs: number, gatewayStartMs: number = 0): boolean {
  const endedMs = Date.parse(textOf(source.last_run_at) ?? textOf(source.created_at) ?? '');
  if (Number.isNaN(endedMs)) return false;
  const slotAfter = (ms: number): number => (scheduleOf(job, ms)?.next(ms) ?? Infinity) + CLOCK_SLACK_MS;
  const dueMs = Date.parse(textOf(source.next_run_at) ?? '');
  return dueMs > slotAfter(Math.max(endedMs, gatewayStartMs, nowMs - RUN_MS_MAX)) && dueMs <= slotAfter(nowMs);
}

/** Whether the job's `repeat` may be about to change, since Hermes counts a run only at its end. */
export const hasUncountedRun = (source: HermesJob, job: Job, nowMs: number): boolean =>
  job.repeat !== undefined && seemsToRun(source, job, nowMs);

/** The first slot that Hermes had not started when it handed the job over. */
export function dueOf(job: HermesJob): Date | undefined {
  const due = new Date(textOf(job.next_run_at) ?? '');
  return Number.isNaN(due.getTime()) || isOverdue(job, Date.parse(textOf(job.paused_at) ?? '')) ? undefined : due;
}

/** Lets Hermes go on after the last slot that the mesh took. Without `runs`, that is taken to be now. */
export function handBack(job: HermesJob, twin: Twin, runs: readonly RunView[] | undefined, nowMs: number): void {
  if (!isHandedOver(job)) return;
  const wasDueMs = Date.parse(textOf(job.next_run_at) ?? '');
  for (const key of PAUSE_FIELDS) if (!(key in twin.before)) Reflect.deleteProperty(job, key);
  Object.assign(job, twin.before);

  const slots = runs?.filter(({ by, slot }) => by === undefined && slot > (twin.earlierSlot ?? ''));
  const lastMs = slots ? Math.max(...slots.map(({ slot, until }) => Date.parse(until ?? slot))) : nowMs;
  if (lastMs === -Infinity || (!slots && wasDueMs > nowMs)) return;
  const nextMs = scheduleOf(twin, lastMs)?.next(lastMs);
  const repeat = isRecord(job.repeat) ? job.repeat : {};
  const started = slots?.filter(({ attempts, outcome }) => attempts > 0 || outcome === 'pending').length ?? 0;
  const completed = (Number(repeat.completed) || 0) + started;
  if (started > 0) {
    repeat.completed = completed;
    job.last_run_at = inZone(lastMs, twin.timezone);
  }
  if (nextMs === undefined || completed >= (Number(repeat.times) || Infinity))
    Object.assign(job, { enabled: false, state: 'completed', next_run_at: null });
  else job.next_run_at = inZone(nextMs, twin.timezone);
}

/** Hermes takes another offset for a change of zone, and may then pass over the slot. */
function inZone(ms: number, timezone: string | undefined): string {
  const offsetMs = zoneNamed(timezone).offsetAt(ms);
  const offset = (offsetMs < 0 ? '-' : '+') + new Date(Math.abs(offsetMs)).toISOString().slice(11, 16);
  return new Date(ms + offsetMs).toISOString().replace(/(\.000)?Z$/, offset);
}
