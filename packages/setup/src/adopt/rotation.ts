import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Job } from '@agent-cpr/calls';
import { expandPath } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import {
  jobsFileOf,
  livePidsOf,
  readHermesEntries,
  readRotationState,
  STARTER_NAME,
  starterJob,
  textOf,
  type HermesJob,
  type RotationState,
} from '@agent-cpr/jobs';
import { MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';
import { doubleRunsIn } from './double-runs.ts';
import { giveBack, takeOver, whileHermesWaits } from './handover.ts';
import { obstacleOf, type Found, type Mover, type Site } from './mover.ts';
import { isHandedOver, isPaused, pauseFieldsOf, twinsSchema } from './twin.ts';
import { freeName, jobsOnMesh, lastSlotOf } from './vacancies.ts';

const STATE_FILE = 'scripts/a2a-hardening-state.json';
const FILE_BYTES_MAX = 1024 * 1024;

const detailSchema = twinsSchema.extend({ team: z.string(), isAdded: z.boolean() });
type Detail = z.infer<typeof detailSchema>;

/** Whether this job ticks the home's hardening rotation. Nothing records that, so it goes by the rotation's name. */
export async function drivesRotation(home: string, job: HermesJob): Promise<boolean> {
  if (!existsSync(join(home, STATE_FILE))) return false;
  const script = textOf(job.script);
  const read = script && (await readText(resolve(home, 'scripts', script), FILE_BYTES_MAX).catch(() => undefined));
  return /a2a[-_ ]hardening/i.test(
    JSON.stringify([job.name, job.prompt, job.skills, job.skill, script, read && read.text]),
  );
}

/** A hardening rotation, which becomes a team. Its state file is only read. */
export const rotationMover: Mover<Detail> = {
  kind: 'rotation',
  detail: detailSchema,

  async find(site, moved) {
    const found: Found<Detail>[] = [];
    for (const home of site.homes) {
      if (!existsSync(join(home, STATE_FILE)) || moved.some((one) => one.home === home)) continue;
      const detail = { home, team: STARTER_NAME, isAdded: true, twins: [] };
      const unread = { subject: join(home, STATE_FILE), actions: [], warnings: [], detail };
      const claimed = [...moved, ...found.map((one) => one.detail)].map(({ team }) => team);
      found.push(
        await findIn(home, site, claimed).catch((error: unknown) => ({ ...unread, obstacle: obstacleOf(error) })),
      );
    }
    for (const detail of moved) {
      const warnings = await doubleRunsIn(detail, site.config.name, await jobsOnMesh(site));
      if (warnings.length > 0) found.push({ subject: join(detail.home, STATE_FILE), actions: [], warnings, detail });
    }
    return found;
  },

  async move({ home, team, isAdded, twins }, site) {
    const { client, timeoutMs } = site;
    const { job, ticks } = await readRotation(home, site);
    // One that is there may have been corrected since the last try.
    if (isAdded && !(await client.cron.export({ timeoutMs }))[team])
      await client.cron.apply({ [team]: { ...job, paused: true } }, { onlyNew: true, timeoutMs });
    if (twins.length === 0) return place(home, team, site);
    await requireReady(team, site);
    return whileHermesWaits(home, site, async () => {
      // Once they are handed over, the team may have moved on.
      const notes = ticks.some(({ source }) => isHandedOver(source)) ? [] : await place(home, team, site);
      await takeOver(home, twins, site);
      return notes;
    });
  },

  undo: ({ home, team, isAdded, twins }, site) => giveBack(home, twins, isAdded ? [team] : [], site),
};

async function readState(home: string): Promise<RotationState> {
  const file = join(home, STATE_FILE);
  return readRotationState(file, (await readText(file, FILE_BYTES_MAX))?.text ?? '');
}

/** The state, the jobs that tick it, and a team that does as they do. */
async function readRotation(
  home: string,
  { config }: Site,
): Promise<{ state: RotationState; job: Job; ticks: { id: string; source: HermesJob; job?: Job }[] }> {
  const state = await readState(home);
  const { entries = [] } = existsSync(jobsFileOf(home)) ? await readHermesEntries(home, { host: config.name }) : {};
  const ticks = [];
  for (const { id, ...entry } of entries)
    if (id && (await drivesRotation(home, entry.source))) ticks.push({ id, ...entry });
  const { team, ...starter } = starterJob(state);
  const { schedule = starter.schedule, timezone, deliver, origin } = ticks.find((tick) => 'job' in tick)?.job ?? {};
  const folder = expandPath(team.projects, '.', process.env);
  const others = (await readdir(folder).catch(() => [])).filter(
    (name) => state.projects.length > 0 && !state.projects.includes(name) && existsSync(join(folder, name, '.git')),
  );
  const exclude = others.length > 0 ? others : undefined;
  const job = { schedule, timezone, deliver, origin, host: config.name, hermes_home: home, team: { ...team, exclude } };
  return { state, job, ticks };
}

async function findIn(home: string, site: Site, claimed: readonly string[]): Promise<Found<Detail>> {
  const { state, job, ticks } = await readRotation(home, site);
  const onMesh = await jobsOnMesh(site);
  const [own] = Object.keys(onMesh).filter(
    (name) => onMesh[name]?.team && onMesh[name].host === site.config.name && !claimed.includes(name),
  );
  const team = own ?? freeName(STARTER_NAME, site.config.name, new Set([...Object.keys(onMesh), ...claimed]));
  const [isAdded, earlierSlot] = [own === undefined, own && (await lastSlotOf(own, site))];
  const twins = ticks
    .filter(({ source }) => !isPaused(source))
    .map(({ id, source, job: { schedule, timezone } = {} }) => ({
      ...{ id, name: team, isAdded, schedule, timezone, earlierSlot },
      before: pauseFieldsOf(source),
    }));
  const members = Object.entries(job.team?.members ?? {}).map(([role, { model = '' }]) => `${model} as ${role}`);
  const actions = [
    ...(isAdded
      ? [`Add the team ${team} (${job.schedule ?? ''}) for ${job.team?.projects ?? ''}, with ${members.join(' and ')}.`]
      : []),
    `Let ${team} go on ${state.project === null ? 'where it stands' : `with ${state.project}`}.`,
    ...(twins.length > 0
      ? [
          `Once its members are found to work, pause the Hermes job ${twins.map(({ id }) => id).join(' and ')} that ticks the rotation.`,
        ]
      : []),
  ];
  const warnings = [
    ...state.warnings,
    ...(twins.length === 0 && isAdded
      ? [
          `No active Hermes job ticks this rotation, so the team is added paused. Turn off whatever does, then run \`cpr cron resume ${team}\`.`,
        ]
      : []),
    ...(isAdded ? ["Its members run as you, and can read the mesh's keys, until the job has a `run_as`."] : []),
  ];
  const detail = { home, team, isAdded, twins };
  return { subject: join(home, STATE_FILE), actions, warnings, obstacle: site.obstacle, detail };
}

async function requireReady(team: string, { client }: Site): Promise<void> {
  const failed = (await client.team.probe(team)).checks.filter(({ ok }) => !ok);
  if (failed.length === 0) return;
  const faults = failed.map(({ name, detail, fix = '' }) => `${name}: ${detail} ${fix}`.trim());
  throw new MeshError(
    'failed',
    [`The team ${team} could not work, so the old rotation goes on.`, ...faults].join('\n'),
    {
      nextStep: 'Mend that, or change the job with `cpr cron export` and `cpr cron apply`. Then try again.',
    },
  );
}

async function place(home: string, team: string, { client, timeoutMs }: Site): Promise<string[]> {
  const state = await readState(home);
  const { project, session, use_fallback } = state;
  const hasFallback = Boolean((await client.cron.show(team, { timeoutMs })).spec.team?.fallback);
  const isBusy = livePidsOf(state).length > 0;
  await client.team.place(
    team,
    { ...(project !== null && { project, moves_on: isBusy }), use_fallback: hasFallback && Boolean(use_fallback) },
    { timeoutMs },
  );
  if (!session) return [];
  return [
    ...(isBusy
      ? [`The old session is still at work on ${project ?? 'its project'}, so the team starts with the next.`]
      : []),
    `Push what the old session leaves in ${session.path ?? 'its checkout'} yourself.`,
  ];
}
