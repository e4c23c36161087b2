import { traitsOf } from '@agent-cpr/agents';
import type { Team } from '@agent-cpr/calls';
import { modelFaults } from '@agent-cpr/jobs';
import { roleOf, taskOf, type InstalledTools, type SessionLimits, type Workspace } from '@agent-cpr/teams';
import type { SessionBus } from '../bus/session-bus.ts';
import { hermesFor } from '../homes.ts';
import { writeKit } from './kits.ts';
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
      id,
      role,
      drivers,
      log,
      request: {
        prompt: kit.text,
        cwd: workspace.path,
        runAs: run.runAs,
        hermes: hermesFor(run.worker.service.config, run),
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

/** A member's own limit. It needs none while the sum of all can be watched. */
function shareOf({ limits }: Stage, crew: readonly RunningMember[]): number | undefined {
  return crew.some(({ agent }) => traitsOf(agent).tellsCostLate) ? limits.spendUsd / crew.length : undefined;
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
