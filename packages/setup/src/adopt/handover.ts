import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Jobs, RunView } from '@agent-cpr/calls';
import { writeAtomically } from '@agent-cpr/files';
import { editHermesJobs, jobsFileOf, textOf, withTickerHeld, writeJobFile } from '@agent-cpr/jobs';
import { pollUntil } from '@agent-cpr/proc';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { Site } from './mover.ts';
import { dueOf, handBack, handOver, isHandedOver, type Twin } from './twin.ts';

// A slot belongs to whichever side is not paused. Both are paused in between, and the side that is resumed starts
// from the first slot that the other did not take.

export const RUNS_WAIT_MS = 15 * 60_000;
export const RUNS_EVERY_MS = 250;

export function whileHermesWaits<Result>(home: string, site: Site, work: () => Promise<Result>): Promise<Result> {
  const onWait = (): void => site.say(`Waiting for the jobs that Hermes is running in ${home}.`);
  return withTickerHeld(home, { timeoutMs: site.timeoutMs ?? RUNS_WAIT_MS, onWait }, work);
}

/** Pauses the twins in Hermes, and resumes them on the mesh, which must have them. Hermes must be waiting. */
export async function takeOver(home: string, twins: readonly Twin[], { client, timeoutMs }: Site): Promise<void> {
  const byId = new Map(twins.map((twin) => [twin.id, twin]));
  const dues = new Map<string, Date | undefined>();
  await editHermesJobs(home, (jobs) => {
    for (const job of jobs) {
      const twin = byId.get(textOf(job.id) ?? '');
      if (twin) handOver(job, twin, Date.now());
      if (twin && isHandedOver(job)) dues.set(twin.name, dueOf(job));
    }
  });
  for (const [name, due] of dues) await client.cron.resume(name, { due, timeoutMs });
}

/** Gives the twins back to Hermes, and takes the jobs that were `added` off the mesh. */
export async function giveBack(
  home: string,
  twins: readonly Twin[],
  added: readonly string[],
  site: Site,
): Promise<string[]> {
  const { client, timeoutMs } = site;
  const all = await client.cron.export({ timeoutMs }).catch((error: unknown) => {
    if (site.isForced) return undefined;
    throw new MeshError('failed', `The mesh cannot say which slots it has run. ${messageOf(error)}`, {
      nextStep: 'Start it, and try again. If it is gone for good, add --force.',
    });
  });
  const names = [...new Set([...added, ...twins.map(({ name }) => name)])];
  const onMesh = names.filter((name) => all && Object.hasOwn(all, name));
  for (const name of onMesh) await client.cron.pause(name, { timeoutMs });
  await resumeOnceIdle(home, twins, onMesh, site);
  if (!all) return [`If that mesh comes back, remove these from it, or they run twice: ${names.join(', ')}.`];
  const ours = new Set(added);
  const kept = onMesh.filter((name) => !ours.has(name));
  return [
    ...(await remove(Object.fromEntries(Object.entries(all).filter(([name]) => ours.has(name))), site)),
    ...(kept.length > 0 ? [`These were on the mesh before, and stay there, paused: ${kept.join(', ')}.`] : []),
  ];
}

/** Each twin goes back when its last run on the mesh has ended, and none waits for another's. */
async function resumeOnceIdle(home: string, twins: readonly Twin[], onMesh: string[], site: Site): Promise<void> {
  const { client, timeoutMs, isForced } = site;
  const runs = new Map<string, RunView[]>();
  let [busy, paused] = [onMesh, twins];
  const resume = async (ready: readonly Twin[]): Promise<void> => {
    await resumeInHermes(home, ready, runs, site);
    paused = paused.filter((twin) => !ready.includes(twin));
  };
  const resumeIdle = async (): Promise<boolean> => {
    for (const name of busy) runs.set(name, await client.cron.runs(name, { timeoutMs }));
    busy = isForced ? [] : busy.filter((name) => runs.get(name)?.some(isAtWork));
    await resume(paused.filter(({ name }) => !busy.includes(name)));
    return busy.length === 0;
  };
  if (await resumeIdle()) return;
  site.say(`Waiting for the run of ${busy.join(' and of ')} to end.`);
  if (await pollUntil(resumeIdle, timeoutMs ?? RUNS_WAIT_MS, RUNS_EVERY_MS)) return;
  // Better an overlap than a job that runs nowhere.
  await resume(paused);
  throw new MeshError('busy', `The jobs are back in Hermes, but the mesh still runs ${busy.join(' and ')}.`, {
    nextStep: 'Try again later, or add --force to stop that.',
  });
}

/** Removing a job would stop its runs and drop their deliveries. */
const isAtWork = ({ outcome, delivery }: RunView): boolean =>
  outcome === 'pending' ||
  outcome === 'running' ||
  delivery.some(({ status, attempts }) => status === 'pending' && attempts === 0);

async function resumeInHermes(
  home: string,
  twins: readonly Twin[],
  runs: ReadonlyMap<string, RunView[]>,
  site: Site,
): Promise<void> {
  if (twins.length === 0 || !existsSync(jobsFileOf(home))) return;
  const byId = new Map(twins.map((twin) => [twin.id, twin]));
  await whileHermesWaits(home, site, () =>
    editHermesJobs(home, (jobs) => {
      for (const job of jobs) {
        const twin = byId.get(textOf(job.id) ?? '');
        if (twin) handBack(job, twin, runs.get(twin.name), Date.now());
      }
    }),
  );
}

async function remove(jobs: Jobs, site: Site): Promise<string[]> {
  const { client, config, timeoutMs } = site;
  const names = Object.keys(jobs);
  if (names.length === 0) return [];
  // Their owner may have changed them since.
  const copy = join(config.paths.stateDir, 'undone', `jobs-${new Date().toISOString().replaceAll(':', '')}.yaml`);
  await writeAtomically(copy, writeJobFile(jobs));
  // The mesh does not remove a job that another names, so the links among these go first.
  const linked = Object.entries(jobs).filter(([, job]) => job.context_from?.length);
  const unlinked = linked.map(([name, job]) => [name, { ...job, paused: true, context_from: undefined }] as const);
  if (linked.length > 0) await client.cron.apply(Object.fromEntries(unlinked), { timeoutMs });
  for (const name of names) await client.cron.remove(name, { timeoutMs });
  return [`The jobs as they stood on the mesh are saved in ${copy}.`];
}
