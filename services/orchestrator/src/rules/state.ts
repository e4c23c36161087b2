import {
  FAILURES,
  originSchema,
  OUTCOMES,
  sessionSchema,
  teamOrderSchema,
  tokensSchema,
  type Halt,
  type Job,
} from '@agent-cpr/calls';
import type { Schedule } from '@agent-cpr/jobs';
import * as z from 'zod';
import { rotationSchema } from './team/state.ts';

const deliverySchema = z.object({
  target: z.string(),
  /** The worker that is to make it. */
  worker: z.string(),
  origin: originSchema.optional(),
  status: z.enum(['pending', 'delivered', 'failed']),
  attempts: z.number(),
  dueMs: z.number(),
  partsAccepted: z.number().optional(),
  reason: z.string().optional(),
  /** What to deliver in place of the run's output. */
  note: z.string().optional(),
  notedMs: z.number().optional(),
  severity: z.enum(['warning', 'critical']).optional(),
});
export type Delivery = z.infer<typeof deliverySchema>;

export const storedRunSchema = z.object({
  number: z.number(),
  /** The version of the job's state that last changed it. */
  version: z.number(),
  id: z.string(),
  slotMs: z.number(),
  untilMs: z.number().optional(),
  slots: z.number().optional(),
  by: z.string().optional(),
  outcome: z.enum(OUTCOMES),
  reason: z.string().optional(),
  failure: z.enum(FAILURES).optional(),
  /** When it last began to wait. */
  waitingSinceMs: z.number(),
  notBeforeMs: z.number().optional(),
  /** While it waits for jobs in `after`: the slot of each that has succeeded. */
  upstream: z.record(z.string(), z.number()).optional(),
  worker: z.string().optional(),
  token: z.string().optional(),
  attempts: z.number(),
  /** Why it must stop, once someone has asked. */
  stop: z.string().optional(),
  startedMs: z.number().optional(),
  endedMs: z.number().optional(),
  exitCode: z.number().optional(),
  costUsd: z.number().nullable().optional(),
  tokens: tokensSchema.optional(),
  /** Counted as lost without word from its worker, whose result may still come. */
  isPresumedLost: z.boolean().optional(),
  quiet: z.boolean().optional(),
  hasOutput: z.boolean().optional(),
  deliveries: z.array(deliverySchema),
  /** For a team: what the claim was told, whether the tick has been reported, and the session once it has ended. */
  teamOrder: teamOrderSchema.optional(),
  isReported: z.boolean().optional(),
  session: sessionSchema.optional(),
});
export type Run = z.infer<typeof storedRunSchema>;

const endedSchema = z.object({
  number: z.number(),
  id: z.string(),
  slotMs: z.number(),
  startedMs: z.number().optional(),
  endedMs: z.number(),
  outcome: z.enum(OUTCOMES),
  delivery: z.string().optional(),
});
export type Ended = z.infer<typeof endedSchema>;

/** All that changes about one job. Each step of a run is a compare-and-set on this one record. */
export const jobStateSchema = z.object({
  version: z.number(),
  /** The latest slot that has been accounted for. Moving it is the tick lock, and it outlives the history. */
  lastSlotMs: z.number(),
  nextNumber: z.number(),
  /** Slots started since the schedule was set at `anchorMs`, for `repeat`. */
  started: z.object({ anchorMs: z.number(), count: z.number() }),
  /** Runs that wait, run or have deliveries to make, and those not yet copied to the history. */
  runs: z.array(storedRunSchema),
  /** The latest range of missed slots, which grows while an outage lasts. */
  gap: storedRunSchema.optional(),
  /** The last few runs that ended, for `after` and for lists. */
  recent: z.array(endedSchema),
  /** For each job in `after`, the latest slot that has fed a run. */
  consumed: z.record(z.string(), z.number()),
  lastOutput: z.object({ number: z.number(), endedMs: z.number() }).optional(),
  lastOkMs: z.number().optional(),
  /** Failures in a row, and whether a person has been told. */
  streak: z.object({
    failures: z.number(),
    isTold: z.boolean(),
    holdUntilMs: z.number().optional(),
    jobUpdatedMs: z.number().optional(),
  }),
  /** Targets whose failure a person has been told of. */
  undelivered: z.array(z.string()),
  spend: z.object({ day: z.string(), usd: z.number(), unknownRuns: z.number(), isTold: z.boolean() }),
  /** The days before that one on which it spent, the oldest first. */
  pastSpend: z.array(z.object({ day: z.string(), usd: z.number(), unknownRuns: z.number() })).optional(),
  /** The ids of the latest requests to run it by hand, with their runs' numbers. */
  requests: z.array(z.object({ id: z.string(), number: z.number() })),
  team: rotationSchema.optional(),
});
export type JobState = z.infer<typeof jobStateSchema>;

export function freshState(): JobState {
  return {
    version: 0,
    lastSlotMs: 0,
    nextNumber: 0,
    started: { anchorMs: 0, count: 0 },
    runs: [],
    recent: [],
    consumed: {},
    streak: { failures: 0, isTold: false },
    undelivered: [],
    spend: { day: '', usd: 0, unknownRuns: 0, isTold: false },
    requests: [],
  };
}

export interface Definition {
  spec: Job;
  schedule: Schedule | undefined;
  anchorMs: number;
  activeFromMs: number;
  updatedMs: number;
}

/** What the rules may know besides the job's own state. */
export interface World {
  nowMs: number;
  halt: Halt | undefined;
  definitionOf(job: string): Definition | undefined;
  stateOf(job: string): JobState | undefined;
  hasWorkerFor(spec: Job): boolean;
  /** The worker that has a named target, where `usual` does not. */
  courierOf(target: string, usual: string): string | undefined;
  /** Today's spend and its limit, when the mesh has one. */
  meshBudget(): { usd: number; limitUsd: number } | undefined;
}

export interface Alert {
  /** Alerts with one id are sent once. */
  id: string;
  title: string;
  text: string;
  severity: 'critical' | 'warning' | 'resolved';
  /** Targets to tell besides the usual ones, and those that hear of it another way. */
  also?: string[];
  except?: string[];
}

/** One change to one job, in the making. The rules edit `state`; nothing happens unless it is then stored. */
export interface Draft {
  name: string;
  /** Undefined once the job has been removed. */
  job: Definition | undefined;
  state: JobState;
  world: World;
  /** Slots that came due. */
  ticks: Run[];
  alerts: Alert[];
}

export const isPending = (run: Run): boolean => run.outcome === 'pending';
export const isRunning = (run: Run): boolean => run.outcome === 'running';
export const isOpen = (run: Run): boolean => isPending(run) || isRunning(run);
export const isSettled = (run: Run): boolean =>
  !isOpen(run) && run.deliveries.every(({ status }) => status !== 'pending');

/** The run that this worker has in progress under this claim. */
export function runInHand({ runs }: JobState, worker: string, token: string): Run | undefined {
  return runs.find((run) => isRunning(run) && run.worker === worker && run.token === token);
}
