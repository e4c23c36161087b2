import { nextProject, type SessionView, type TeamSession, type TeamStatus } from '@agent-cpr/calls';
import { dayOf, MeshError } from '@agent-cpr/protocol';
import type { Core } from '../core.ts';
import { nextSlotMs } from '../rules/slots.ts';
import { spendOn } from '../rules/spend.ts';
import { isRunning, runInHand, type JobState, type Run } from '../rules/state.ts';
import { concernsOf } from '../rules/team/concerns.ts';
import { fallbackTicksLeft } from '../rules/team/rotation.ts';
import { followSession, placeRotation } from '../rules/team/sessions.ts';
import { freshRotation } from '../rules/team/state.ts';
import type { StoredJob } from '../store/kinds.ts';
import { StoreUnavailable } from '../store/streams.ts';
import { isoOrNull } from '../time.ts';
import { jobFindings } from './findings.ts';
import { pageOf, requireJob, type Handlers } from './handler.ts';
import { newestFirst, RUNS_READ_AT_ONCE } from './reads.ts';
import { requireOwnership } from './rights.ts';
import { runView } from './views.ts';

const BUSES_MAX = 20_000;

type TeamVerb = 'team-status' | 'team-history' | 'team-place' | 'team-progress' | 'team-spec' | 'claim-bus';

export const teamHandlers: Handlers<TeamVerb> = {
  async 'team-status'(core, { job }) {
    const all = [...core.catalog.jobs].flatMap(([name, { spec }]) => (spec.team ? name : [])).sort();
    return { teams: pageOf(await Promise.all((job ? [job] : all).map((name) => teamStatus(core, name)))) };
  },

  async 'team-history'(core, { job, project, limit }) {
    const state = core.ledger.stateOf(job);
    if (!state.team) requireTeam(core, job);
    const isWanted = (one: { project: string | null }): boolean => project === undefined || one.project === project;
    const sessions: SessionView[] = [];
    for await (const run of newestFirst(core, job, RUNS_READ_AT_ONCE)) {
      const session = sessionOf(state, run);
      if (session && isWanted(session) && sessions.push(sessionView(job, run, session)) >= limit) break;
    }
    const projects = (state.team?.totals ?? []).filter(isWanted).sort((a, b) => (a.project < b.project ? -1 : 1));
    return { sessions: pageOf(sessions), projects };
  },

  async 'team-place'(core, params, caller) {
    requireOwnership(caller.reach, caller.sender, params.job, requireTeam(core, params.job));
    await core.ledger.update(params.job, (draft) => {
      caller.requireWaiting();
      placeRotation(draft, params);
    });
    return teamStatus(core, params.job);
  },

  async 'team-progress'({ ledger }, { job, token, ...report }, { sender }) {
    await ledger.update(job, (draft) => {
      const run = runInHand(draft.state, sender, token);
      if (run?.teamOrder) followSession(draft, run, report);
    });
    return {};
  },

  'team-spec'(core, { job }, { sender }) {
    const { spec } = requireTeam(core, job);
    if (spec.host !== sender)
      throw new MeshError('forbidden', `${job} is not placed on ${sender}.`, {
        nextStep: `\`cpr cron show ${job}\` names its host.`,
      });
    return { spec };
  },

  async 'claim-bus'({ mirror }, { key, release }, { sender }) {
    mirror.requireReadable('bus', key);
    const keeper = mirror.get('bus', key)?.worker ?? undefined;
    if (release && keeper === sender) await mirror.put('bus', key, { worker: null });
    else if (!release && keeper === undefined) {
      if (mirror.all('bus').size >= BUSES_MAX)
        throw new MeshError('limit_reached', `The mesh has ${BUSES_MAX} a2a projects.`, {
          nextStep: 'Clear some with a2a clear --yes.',
        });
      if (!(await mirror.put('bus', key, { worker: sender })) && !mirror.get('bus', key)?.worker)
        throw new StoreUnavailable('someone else gave that project up at the same moment');
    }
    return { worker: mirror.get('bus', key)?.worker ?? null };
  },
};

function requireTeam(core: Core, name: string): StoredJob {
  const job = requireJob(core, name);
  if (job.spec.team) return job;
  throw new MeshError('not_found', `The job ${name} has no team.`, { nextStep: `cpr cron show ${name}` });
}

function sessionOf({ team }: JobState, run: Run): TeamSession | undefined {
  return team?.latest?.number === run.number ? team.latest.session : run.session;
}

function sessionView(job: string, run: Run, session: TeamSession): SessionView {
  const { outcome, worker, started_at, ended_at } = runView(job, run);
  return { job, run: run.id, outcome, worker, started_at, ended_at, ...session };
}

async function teamStatus(core: Core, name: string): Promise<TeamStatus> {
  const { spec } = requireTeam(core, name);
  const [state, world] = [core.ledger.stateOf(name), core.ledger.world()];
  const rotation = state.team ?? freshRotation();
  const { latest, fallback, projects, place } = rotation;
  const run =
    latest &&
    (state.runs.find(({ number }) => number === latest.number) ?? (await core.history.run(name, latest.number)));
  const isHere = run !== undefined && isRunning(run) && rotation.placedDuring !== run.number;
  const upcoming = isHere ? { ...place, moves_on: true } : place;
  const concerns = concernsOf(name, state, world.nowMs);
  return {
    job: name,
    host: spec.host ?? null,
    paused: spec.paused ?? false,
    last_tick_at: isoOrNull(state.lastSlotMs || undefined),
    next_tick_at: isoOrNull(nextSlotMs(core.ledger.definitionOf(name), state, world.nowMs)),
    projects,
    next_project: nextProject(projects, upcoming) ?? (upcoming.moves_on ? null : upcoming.project),
    fallback:
      fallback && spec.team?.fallback
        ? { reason: fallback.reason, ticks_left: fallbackTicksLeft(rotation, spec.team) }
        : null,
    spend_today: { usd: spendOn(dayOf(world.nowMs), state).usd, limit_usd: spec.budget?.usd_per_day ?? null },
    session: run ? sessionView(name, run, latest.session) : null,
    findings: [
      ...concerns.map(({ code, severity, message, next_step }) => ({ code, severity, message, next_step })),
      // The concerns say more of a failed session, and end when the next one starts.
      ...jobFindings(core, name, world).filter(({ code }) => code !== 'failing'),
    ],
  };
}
