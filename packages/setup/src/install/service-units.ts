import { existsSync } from 'node:fs';
import { hasLogin, loadWebSettings, meshFiles, ORCHESTRATOR, readWebRecord } from '@agent-cpr/config';
import type { Config, Variables } from '@agent-cpr/config';
import { loadBridgeSettings } from '@agent-cpr/peers';
import { ownProgram } from '@agent-cpr/proc';
import { jobServiceProblem } from '../ask-jobs.ts';
import { hasBridgeStarted, needsBridge } from '../bridge.ts';
import { jobServicesOf, type JobService } from '../mesh/job-roles.ts';
import { environmentLines, type DaemonUnit } from './daemon-unit.ts';
import { jobUnitName } from './manager.ts';
import { runsServer } from './server-unit.ts';
import { unitText } from './template.ts';
import type { UnitKind } from './units.ts';
import { workInHand } from './work-in-hand.ts';

/** What says nothing against the unit where the server, or most of the cluster, is on other hosts. */
const OUT_OF_ITS_HANDS = ['no_server', 'busy', 'timeout', 'forbidden'];

/** A service that runs beside the daemon. */
interface Service {
  program: Parameters<typeof jobUnitName>[0];
  label: string;
  isNeeded: (config: Config) => Promise<boolean>;
  /** Throws when its own block of the config is wrong. */
  loadSettings?: (config: Config, env: Variables) => Promise<unknown>;
  isServing: (config: Config, pid: number) => Promise<boolean>;
}

const SERVICES: Service[] = [
  jobService('orchestrator'),
  jobService('worker'),
  {
    program: 'bridge',
    label: 'bridge',
    isNeeded: needsBridge,
    loadSettings: loadBridgeSettings,
    // A backend that is not ready fails no install: messages wait for it, and `cpr doctor` says why.
    isServing: hasBridgeStarted,
  },
  {
    program: 'web',
    label: 'web page',
    // Every user of a host can read a page on its loopback, so none is installed unless the config has the block.
    isNeeded: ({ namesWeb }) => Promise.resolve(namesWeb),
    loadSettings: ({ paths }, env) => loadWebSettings(paths, env),
    isServing: async ({ paths }, pid) => (await readWebRecord(paths))?.pid === pid,
  },
];

export const SERVICE_UNITS: readonly UnitKind[] = SERVICES.map(
  ({ program, label, isNeeded, loadSettings, isServing }) => ({
    name: jobUnitName(program),
    label,
    isNeeded,
    text: (daemon) => serviceUnitText(program, daemon),
    async plan({ daemon, before }) {
      await loadSettings?.(daemon.config, { ...process.env, ...daemon.variables });
      return {
        text: await serviceUnitText(program, daemon),
        login: loginOf(program, daemon),
        mayKeepRunning: false,
        workInHand: () => workInHand(daemon.config.paths, program, before.mainPid),
        isServing: (pid) => isServing(daemon.config, pid),
      };
    },
  }),
);

function jobService(program: JobService): Service {
  return {
    program,
    label: program,
    isNeeded: async (config) => (await jobServicesOf(config)).includes(program),
    async isServing(config) {
      const isSelfContained = config.nats.servers.length === 1 && (await runsServer(config));
      const needsLeader = program === 'orchestrator' || (isSelfContained && (await jobServicesOf(config)).length === 2);
      const problem = await jobServiceProblem(config, program, needsLeader);
      return !problem || (!isSelfContained && OUT_OF_ITS_HANDS.includes(problem.code));
    },
  };
}

/** Each service sees the config, the server and the PATH that the daemon sees. */
function serviceUnitText(program: Service['program'], daemon: DaemonUnit): Promise<string> {
  const name = jobUnitName(program);
  const { name: agent, nats, config, hermesHome } = daemon.flags;
  const flags = Object.entries({ name: agent, nats, config }).flatMap(([flag, value]) =>
    value ? [`--${flag}`, value] : [],
  );
  const variables = { ...daemon.variables, ...(hermesHome && { HERMES_HOME: hermesHome }) };
  const environment = environmentLines({ folder: daemon.folder, name }, variables, loginOf(program, daemon));
  return unitText(name, [...ownProgram(program), ...flags], environment);
}

/** A login in the environment would beat the orchestrator's own, so that one gets only the TLS files. */
function loginOf(program: Service['program'], { config, login }: DaemonUnit): string | undefined {
  const hasOwn = hasLogin(config.orchestrator) || existsSync(meshFiles(config).key(ORCHESTRATOR));
  return program === 'orchestrator' && hasOwn ? login?.match(/^NATS_(CA|CERT|KEY)=.*\n/gm)?.join('') : login;
}
