import type { Team } from '@agent-cpr/calls';
import { chmod, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { modelFaults } from '@agent-cpr/jobs';
import { renderKit, roleOf, taskOf, type InstalledTools, type SessionLimits, type Workspace } from '@agent-cpr/teams';
import type { SessionBus } from '../bus/session-bus.ts';
import { hermesFor } from '../run/prompt.ts';
import { memberMarker } from './markers.ts';
import { cliOf, RunningMember, type Driver, type MemberPlan } from './member.ts';
import type { Session } from './session.ts';

/** All that is ready before the members start. */
export interface Stage {
  session: Session;
  workspace: Workspace;
  limits: SessionLimits;
  bus: SessionBus;
  tools: InstalledTools;
  templates: ReadonlyMap<string, string>;
  /** How set-up and tests went, in words. */
  baseline: string;
}

/** The session keeps the time limit. This one is only a backstop. */
const TIMEOUT_MARGIN_MS = 60_000;

function loginHintOf({ credentials = [] }: Team): string {
  return credentials.length > 0
    ? `Check the worker's ${credentials.join(', ')}, which the team's credentials name.`
    : "Log that CLI in as the job's user, or name a key of the worker's under the team's credentials.";
}

/** Registers the members and writes their kits. None is started yet. */
export async function assembleCrew(stage: Stage): Promise<RunningMember[]> {
  const { session, bus, tools, workspace, limits } = stage;
  const { team, run, view, log, order } = session;
  const door = await bus.openDoor();
  const env = { ...run.env, ...session.credentials, ...door, A2A_BIN: tools.A2A_BIN };
  const crew: RunningMember[] = [];
  for (const [index, [id, member]] of Object.entries(team.members).entries()) {
    const role = roleOf(id, member);
    const { fallback } = team;
    const drivers: MemberPlan['drivers'] = fallback ? (order.use_fallback ? [fallback] : [member, fallback]) : [member];
    const kit = await writeKit(stage, id, role, taskOf(id, member));
    const own = { CPR_MEMBER: id, CPR_ROLE: role, CPR_KIT: kit.path };
    const running: RunningMember = new RunningMember({
      ...{ id, role, drivers, log },
      request: {
        ...{ prompt: kit.text, cwd: workspace.path, runAs: run.runAs, hermes: hermesFor(run.worker, run) },
        env: { ...env, ...own, PATH: `${tools.pathEntry}:${run.env.PATH ?? ''}` },
        loginHint: loginHintOf(team),
        marker: memberMarker(run.claim.token, index),
        timeoutMs: limits.timeMs + TIMEOUT_MARGIN_MS,
      },
      capUsd: () => shareOf(stage, crew),
      refusalOf: (driver) => refusalOf(stage, crew, running, driver),
      onFault: (fault) => (view.cli_fault = fault),
      onStarted(driver, pid) {
        view.uses_fallback ||= driver === fallback;
        bus.register({ id, cli: cliOf(driver), pid });
      },
    });
    bus.register({ id, role, cli: running.view.cli });
    crew.push(running);
  }
  return crew;
}

/** claude tells its cost only at its end, so beside it the sum cannot be watched, and each member gets a share. */
function shareOf({ limits }: Stage, crew: readonly RunningMember[]): number | undefined {
  return crew.some(({ view }) => view.cli === 'claude') ? limits.spendUsd / crew.length : undefined;
}

function refusalOf(
  { session }: Stage,
  crew: RunningMember[],
  member: RunningMember,
  wanted: Driver,
): string | undefined {
  const others = crew.flatMap(({ view, driver }): [string, Driver][] =>
    driver && view.state === 'running' ? [[view.id, driver]] : [],
  );
  return modelFaults(session.team.models, { ...Object.fromEntries(others), [member.view.id]: wanted })[0];
}

/** One copy stays in the session's folder. The other is where the member's user can read it. */
async function writeKit(stage: Stage, id: string, role: string, task: string): Promise<{ text: string; path: string }> {
  const { session, workspace, tools } = stage;
  const peers = Object.entries(session.team.members).filter(([other]) => other !== id);
  const text = renderKit(stage.templates.get(id) ?? '', {
    ...{ id, role, task, project: workspace.project, path: workspace.path, branch: workspace.branch },
    peers: peers.map(([other, member]) => `- ${other}: ${roleOf(other, member)}`).join('\n'),
    test: workspace.commands.test ?? 'none was found',
    ...{ baseline: stage.baseline, target: String(stage.limits.target), bus: stage.bus.name, a2a: tools.A2A_BIN },
  });
  const path = join(tools.pathEntry, `${id}.kit.md`);
  await writeFile(join(session.folder, `${id}.kit.md`), text, { mode: 0o600 });
  await writeFile(path, text);
  await chmod(path, 0o644);
  return { text, path };
}
