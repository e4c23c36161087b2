import { existsSync } from 'node:fs';
import type { Job, Jobs } from '@agent-cpr/calls';
import { findHermes } from '@agent-cpr/hermes';
import { jobsFileOf, linkContexts, readHermesEntries, textOf, warningsOf, type ConvertedEntry } from '@agent-cpr/jobs';
import { counted } from '@agent-cpr/protocol';
import * as z from 'zod';
import { giveBack, takeOver, whileHermesWaits } from './handover.ts';
import { obstacleOf, type Found, type Mover, type Site } from './mover.ts';
import { drivesRotation } from './rotation.ts';
import {
  doubleRunOf,
  hasUncountedRun,
  isHandedOver,
  isOverdue,
  isPaused,
  pauseFieldsOf,
  twinSchema,
  twinsSchema,
  type Twin,
} from './twin.ts';
import { freeName, jobsOnMesh, lastSlotOf } from './vacancies.ts';

const detailSchema = twinsSchema.extend({
  /** Those of this home that an earlier move took. */
  earlier: z.array(twinSchema.pick({ id: true, name: true })),
});
type Detail = z.infer<typeof detailSchema>;
type Movable = ConvertedEntry & { id: string };

/** The cron jobs of each Hermes home. */
export const jobsMover: Mover<Detail> = {
  kind: 'jobs',
  detail: detailSchema,

  async find(site, moved) {
    const onMesh = await jobsOnMesh(site);
    const taken = new Set([...Object.keys(onMesh), ...moved.flatMap(({ twins }) => twins.map(({ name }) => name))]);
    const found: Found<Detail>[] = [];
    for (const home of site.homes.filter((one) => existsSync(jobsFileOf(one)))) {
      const earlier = moved.flatMap((one) =>
        one.home === home ? one.twins.map(({ id, name }) => ({ id, name })) : [],
      );
      const detail = { home, twins: [], earlier };
      const unread = { subject: home, actions: [], warnings: [], detail };
      found.push(
        await findIn(detail, site, onMesh, taken).catch((error: unknown) => ({
          ...unread,
          obstacle: obstacleOf(error),
        })),
      );
    }
    return found.filter(({ actions, warnings, obstacle }) => obstacle ?? actions.length + warnings.length > 0);
  },

  move: (detail, site, remember) =>
    whileHermesWaits(detail.home, site, async () => {
      const { home, earlier } = detail;
      const { client, config, timeoutMs } = site;
      // Read again, now that Hermes cannot start a run that would count towards a repeat.
      const { entries } = await readHermesEntries(home, { host: config.name });
      const byId = new Map(entries.map((entry) => [entry.id, entry]));
      const onMesh = await client.cron.export({ timeoutMs });
      const fresh: ConvertedEntry[] = [];
      const twins = detail.twins.filter(({ id, name, isAdded }) => {
        const [entry, there] = [byId.get(id), onMesh[name]];
        if (there && there.hermes_home !== home) return false;
        if (!isAdded || (there && entry && isHandedOver(entry.source))) return there !== undefined;
        if (!there && entry && 'job' in entry && hasUncountedRun(entry.source, entry.job, Date.now())) return false;
        if (entry && 'job' in entry) fresh.push({ ...entry, name, job: { ...entry.job, paused: true } });
        return there !== undefined || (entry !== undefined && 'job' in entry);
      });
      await remember({ ...detail, twins });
      linkContexts(fresh, [...earlier.filter(({ name }) => onMesh[name]), ...twins]);
      await client.cron.apply(Object.fromEntries(fresh.map(({ name, job }) => [name, job])), { timeoutMs });
      const isWanted = ({ id, name }: Twin): boolean => {
        const entry = byId.get(id);
        // A one-shot that Hermes may have started since the plan is Hermes' own.
        return entry !== undefined && ('job' in entry || (isHandedOver(entry.source) && name in onMesh));
      };
      const taken = new Set(twins.filter(isWanted));
      await takeOver(home, [...taken], site);
      return [
        ...detail.twins.flatMap((twin) =>
          taken.has(twin) ? [] : `${twin.name} has changed since the plan was made, and stays in Hermes.`,
        ),
        ...(site.hasUnits ? [] : ['These jobs now run only while this mesh does. `cpr install` keeps it up.']),
      ];
    }),

  undo: ({ home, twins }, site) =>
    giveBack(
      home,
      twins,
      twins.flatMap(({ name, isAdded }) => (isAdded ? name : [])),
      site,
    ),
};

async function findIn(detail: Detail, site: Site, onMesh: Jobs, taken: Set<string>): Promise<Found<Detail>> {
  const { home, earlier } = detail;
  const { entries, home: read } = await readHermesEntries(home, { host: site.config.name });
  const { gateway } = site.config;
  const hasHermes = findHermes(home, gateway.kind === 'hermes' ? gateway.bin : undefined, [process.env.PATH]);
  const seen = new Map(earlier.map((twin) => [twin.id, twin]));
  const counts = new Map<string | undefined, number>();
  for (const { id } of entries) counts.set(id, (counts.get(id) ?? 0) + 1);
  const movable: Movable[] = [];
  const twins: Twin[] = [];
  const warnings: string[] = [];
  for (const entry of entries) {
    const { id = '', source } = entry;
    const moved = seen.get(id);
    if (moved) warnings.push(...doubleRunOf(source, moved, onMesh));
    if (moved || source.state === 'completed' || isHandedOver(source)) continue;
    if (await drivesRotation(home, source)) continue;
    const isAmbiguous = !id || counts.get(id) !== 1;
    const hindrance = 'leftOut' in entry ? entry.leftOut : hindranceOf(entry, isAmbiguous, read.skills, hasHermes);
    if (hindrance || 'leftOut' in entry) {
      warnings.push(`${entry.name} stays in Hermes. ${hindrance ?? ''}`);
      continue;
    }
    const isAdded = !isSameJob(onMesh[entry.name], entry.job);
    // Its owner has imported it, and paused it in Hermes.
    if (!isAdded && isPaused(source)) continue;
    const name = isAdded ? freeName(entry.name, site.config.name, taken) : entry.name;
    const { schedule, timezone } = entry.job;
    const earlierSlot = isAdded ? undefined : await lastSlotOf(name, site);
    twins.push({ id, name, isAdded, schedule, timezone, before: pauseFieldsOf(source), earlierSlot });
    const renamed = name === entry.name ? [] : [`renamed from ${entry.name}, which is taken.`];
    movable.push({ ...entry, id, name, notes: [...renamed, ...entry.notes] });
  }
  if (movable.length === 0) return { subject: home, actions: [], warnings, detail };

  warnings.push(...read.warnings, ...movable.flatMap(warningsOf), ...linkContexts(movable, earlier));
  const overdue = movable.filter(({ source }) => !isPaused(source) && isOverdue(source, Date.now())).length;
  if (overdue > 0)
    warnings.push(
      `Hermes is hours behind with ${counted(overdue, 'job')}, so its gateway may be off. The mesh will run them.`,
    );
  const ids = new Set(movable.map(({ id }) => id));
  for (const { id = '', name, source } of entries)
    if (!ids.has(id) && !isPaused(source) && [source.context_from].flat().some((other) => ids.has(textOf(other) ?? '')))
      warnings.push(`${name} takes context from a job that moves, and will see only its last report in Hermes.`);
  const actions = movable.map((entry, index) => actionFor(entry, twins[index]?.isAdded ?? true));
  return { subject: home, actions, warnings, obstacle: site.obstacle, detail: { ...detail, twins } };
}

/** Why a job that works in Hermes would not on the mesh, or not yet. */
function hindranceOf(
  { job, source }: ConvertedEntry,
  isAmbiguous: boolean,
  skills: ReadonlySet<string>,
  hermes: string | undefined,
): string | undefined {
  if (isAmbiguous) return 'It has no id of its own, so it cannot be paused there. Create it anew.';
  if (job.prompt && textOf(source.base_url))
    return 'Its base_url cannot be carried over. Set up a provider for that address in the home, and give the job that.';
  const missing = job.skills?.find((skill) => !skills.has(skill));
  if (missing) return `Its skill ${missing} is missing, which fails a run on the mesh. Install it, or take it out.`;
  const needsHermes = job.prompt !== undefined || job.deliver?.some((target) => target !== 'local');
  if (needsHermes && !hermes) return 'It needs the hermes program, which was not found. Add its folder to PATH.';
  if (hasUncountedRun(source, job, Date.now()))
    return 'A run that counts towards its repeat seems to be in progress. Adopt again when that has ended, or in an hour.';
  return undefined;
}

function isSameJob(there: Job | undefined, job: Job): boolean {
  return (
    there !== undefined &&
    (['host', 'hermes_home', 'script', 'prompt'] as const).every((key) => there[key] === job[key])
  );
}

function actionFor({ name, job }: Movable, isAdded: boolean): string {
  if (!isAdded) return `Pause ${name} in Hermes: it is on the mesh already.`;
  const what = `${name} (${job.schedule ?? ''})`;
  return job.paused ? `Add ${what}, paused as it is in Hermes.` : `Run ${what} on the mesh, and pause it in Hermes.`;
}
