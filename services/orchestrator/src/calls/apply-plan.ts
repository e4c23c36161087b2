import { isDeepStrictEqual } from 'node:util';
import { JOB_LIMITS, type Job, type JobChange, type Jobs } from '@agent-cpr/calls';
import { isBuiltInTarget, jobFaults, needsHost, pipelineFaults, scheduleOf } from '@agent-cpr/jobs';
import { likelyMeant, MeshError } from '@agent-cpr/protocol';
import type { Edits } from '../store/catalog.ts';
import type { StoredJob } from '../store/kinds.ts';
import { forbidden, reachesBeyond, requireOwnership, type Reach } from './rights.ts';

const FAULTS_SHOWN = 20;

export interface Application {
  jobs: Jobs;
  onlyNew: boolean;
  prune: boolean;
  sender: string;
  reach: Reach;
  nowMs: number;
  workers: { name: string; targets: string[] }[];
}

export interface ApplyPlan {
  edits: Edits;
  changes: JobChange[];
  unchanged: number;
  warnings: string[];
}

/** What applying these jobs would change. It throws, naming every fault, unless all of them can be applied. */
export function planApply(current: ReadonlyMap<string, StoredJob>, application: Application): ApplyPlan {
  const { jobs, sender, reach, nowMs, workers } = application;
  const plan: ApplyPlan = { edits: new Map(), changes: [], unchanged: 0, warnings: [] };
  const faults: string[] = [];
  for (const [name, given] of Object.entries(jobs)) {
    const old = current.get(name);
    requireOwnership(reach, sender, name, old);
    const spec = completed(given, old?.spec, application);
    const excess = reach === 'own' ? reachesBeyond(spec, sender) : undefined;
    if (excess) throw forbidden(sender, `make a job ${excess}`, 'jobs');
    if (old && isDeepStrictEqual(old.spec, spec)) {
      plan.unchanged += 1;
      continue;
    }
    const isRescheduled =
      !old || (['schedule', 'timezone', 'repeat'] as const).some((key) => old.spec[key] !== spec[key]);
    const own = [
      ...(old && application.onlyNew ? ['It exists already. Use apply to change it.'] : []),
      ...jobFaults(spec, isRescheduled ? nowMs : undefined),
      ...placementFaults(spec, workers),
    ];
    faults.push(...own.map((fault) => `${name}: ${fault}`));
    for (const worker of new Set([spec.host, spec.origin?.agent]))
      if (worker && !workers.some((known) => known.name === worker))
        plan.warnings.push(
          `${name}: no worker named ${worker} has been seen. Start one there with \`cpr serve worker\`.`,
        );
    plan.edits.set(name, restated(old, spec, { sender, nowMs, isRescheduled }));
    plan.changes.push({ name, change: old ? 'changed' : 'added', fields: differences(old?.spec ?? {}, spec) });
  }
  for (const [name, { owner }] of application.prune ? current : [])
    if (!Object.hasOwn(jobs, name) && (reach === 'any' || owner === sender)) {
      requireOwnership(reach, sender, name, current.get(name));
      plan.edits.set(name, undefined);
      plan.changes.push({ name, change: 'removed', fields: [] });
    }
  refuseFaults([...faults, ...setFaults(current, plan.edits)]);
  return { ...plan, warnings: plan.warnings.slice(0, FAULTS_SHOWN) };
}

export function restated(
  old: StoredJob | undefined,
  spec: Job,
  { sender, nowMs, isRescheduled }: { sender: string; nowMs: number; isRescheduled: boolean },
): StoredJob {
  const keepsTime = old && !isRescheduled;
  return {
    spec,
    owner: old?.owner ?? sender,
    updatedMs: nowMs,
    updatedBy: sender,
    anchorMs: keepsTime ? old.anchorMs : nowMs,
    activeFromMs: keepsTime && !old.spec.paused ? old.activeFromMs : nowMs,
  };
}

/** The job that was just resumed, answering for its slots from `dueMs` on. An interval is shifted so that one falls there. */
export function startingAt(job: StoredJob, dueMs: number): StoredJob {
  const followingMs = scheduleOf(job.spec, dueMs)?.next(dueMs);
  const anchorMs = followingMs === undefined ? job.anchorMs : dueMs - (followingMs - dueMs);
  return { ...job, anchorMs, activeFromMs: Math.min(dueMs - 1, job.activeFromMs) };
}

/** Faults of the whole set, as it would be after these edits. */
function setFaults(current: ReadonlyMap<string, StoredJob>, edits: Edits): string[] {
  if (edits.size === 0) return [];
  const after = [...new Map([...current, ...edits])].flatMap(([name, job]) => (job ? [[name, job.spec] as const] : []));
  return after.length > JOB_LIMITS.jobs
    ? [`A mesh holds up to ${JOB_LIMITS.jobs} jobs.`]
    : pipelineFaults(Object.fromEntries(after));
}

export function refuseFaults(faults: string[]): void {
  if (faults.length === 0) return;
  const more = faults.length > FAULTS_SHOWN ? [`And ${faults.length - FAULTS_SHOWN} more.`] : [];
  throw new MeshError('bad_request', [...faults.slice(0, FAULTS_SHOWN), ...more].join('\n'), {
    nextStep: 'Nothing was changed. Correct that, and try again.',
  });
}

function completed(given: Job, old: Job | undefined, { sender, reach, workers }: Application): Job {
  const onlyWorker = workers.length === 1 ? workers[0]?.name : undefined;
  const host = given.host ?? (reach === 'own' ? sender : needsHost(given) ? (old?.host ?? onlyWorker) : undefined);
  // Through JSON, as it will be stored, so that an absent key and an undefined one compare equal.
  return JSON.parse(JSON.stringify({ ...given, host, paused: (given.paused ?? old?.paused) || undefined })) as Job;
}

function placementFaults(spec: Job, workers: Application['workers']): string[] {
  const faults: string[] = [];
  if (Buffer.byteLength(JSON.stringify(spec)) > JOB_LIMITS.jobBytes)
    faults.push(`It is over ${JOB_LIMITS.jobBytes / 1024} KiB. Move its script or prompt into a file.`);
  if (needsHost(spec) && !spec.host)
    faults.push(
      `It depends on one host's files or users, so it needs a host${workers.length > 0 ? `: ${workers.map(({ name }) => name).join(' or ')}` : ''}.`,
    );
  const named = workers.flatMap(({ targets }) => targets);
  // A worker that has not been seen yet may have any target.
  const isKnowable = workers.some(({ name }) => name === (spec.host ?? name));
  for (const target of isKnowable ? (spec.deliver ?? []) : []) {
    if (isBuiltInTarget(target) || named.includes(target)) continue;
    const meant = likelyMeant(target, [...named, 'local', 'origin']);
    faults.push(
      `No worker has a target named ${target}. ${meant ? `Did you mean ${meant}?` : "Add it under targets in a worker's config, and reload that worker (`systemctl --user reload agent-cpr.target`), or start `cpr up` again."}`,
    );
  }
  return faults;
}

function differences(before: Job, after: Job): JobChange['fields'] {
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])] as (keyof Job)[];
  return keys
    .filter((key) => !isDeepStrictEqual(before[key], after[key]))
    .map((key) => ({ key, before: before[key], after: after[key] }));
}
