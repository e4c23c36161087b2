import { existsSync } from 'node:fs';
import { hasLogin, meshFiles, ORCHESTRATOR, type Config } from '@agent-cpr/config';
import { ownProgram } from '@agent-cpr/proc';
import { jobServiceProblem } from '../ask-jobs.ts';
import { jobServicesOf, type JobService } from '../mesh/job-roles.ts';
import { environmentLines, type DaemonUnit } from './daemon-unit.ts';
import { jobUnitName } from './manager.ts';
import { runsServer } from './server-unit.ts';
import { unitText } from './template.ts';
import type { UnitKind } from './units.ts';

/** What says nothing against the unit where the server, or most of the cluster, is on other hosts. */
const OUT_OF_ITS_HANDS = ['no_server', 'busy', 'timeout', 'forbidden'];

/** Each service sees the config, the server and the PATH that the daemon sees. */
export function serviceUnitText(kind: JobService | 'bridge' | 'web', daemon: DaemonUnit): Promise<string> {
  const name = jobUnitName(kind);
  const { name: agent, nats, config, hermesHome } = daemon.flags;
  const flags = Object.entries({ name: agent, nats, config }).flatMap(([flag, value]) =>
    value ? [`--${flag}`, value] : [],
  );
  const variables = { ...daemon.variables, ...(hermesHome && { HERMES_HOME: hermesHome }) };
  const place = { folder: daemon.folder, name };
  return unitText(name, [...ownProgram(kind), ...flags], environmentLines(place, variables, loginOf(kind, daemon)));
}

/** The orchestrator's unit or the worker's. */
export function jobUnit(kind: JobService): UnitKind {
  const text = (daemon: DaemonUnit): Promise<string> => serviceUnitText(kind, daemon);
  return {
    name: jobUnitName(kind),
    label: kind,
    isNeeded: async (config) => (await jobServicesOf(config)).includes(kind),
    text,
    plan: async ({ daemon }) => ({
      text: await text(daemon),
      login: loginOf(kind, daemon),
      mayKeepRunning: false,
      isServing: () => isServing(kind, daemon.config),
    }),
  };
}

/** A login in the environment would beat the orchestrator's own, so that one gets only the TLS files. */
function loginOf(kind: JobService | 'bridge' | 'web', { config, login }: DaemonUnit): string | undefined {
  const hasOwn = hasLogin(config.orchestrator) || existsSync(meshFiles(config).key(ORCHESTRATOR));
  return kind === 'orchestrator' && hasOwn ? login?.match(/^NATS_(CA|CERT|KEY)=.*\n/gm)?.join('') : login;
}

async function isServing(kind: JobService, config: Config): Promise<boolean> {
  const isSelfContained = config.nats.servers.length === 1 && (await runsServer(config));
  const needsLeader = kind === 'orchestrator' || (isSelfContained && (await jobServicesOf(config)).length === 2);
  const problem = await jobServiceProblem(config, kind, needsLeader);
  return !problem || (!isSelfContained && OUT_OF_ITS_HANDS.includes(problem.code));
}
