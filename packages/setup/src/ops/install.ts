import { pagesOf, type Job, type Jobs } from '@agent-cpr/calls';
import { meshFiles, readMesh, type Config, type Mesh } from '@agent-cpr/config';
import { openContext, OPS_AGENTS, reportsFolderOf, type OpsContext, type OpsSettings } from '@agent-cpr/ops';
import { explain, MeshError } from '@agent-cpr/protocol';
import { homeUrls } from '../mesh/addresses.ts';
import { isSameServers } from '../mesh/host-config.ts';
import { serversToUpdate, type StaleServer } from '../mesh/stale-servers.ts';
import { requireMesh } from '../mesh/store.ts';
import { planGateFiles, planSettings, type FilePlan } from './files.ts';
import { gatesHere } from './gates.ts';
import {
  admitIdentities,
  crewIdentities,
  gatesNamedIn,
  hasIdentity,
  requireFreeNames,
  type CrewIdentity,
} from './identities.ts';
import { crewJobs, otherHosts, sourcesOf } from './jobs.ts';

export interface CrewOptions {
  config: Config;
  settings: OpsSettings;
  isDryRun: boolean;
  timeoutMs?: number;
}

export interface CrewJob extends Pick<Job, 'schedule' | 'timezone' | 'host'> {
  name: string;
  /** `taken`: a job that is not the crew's has that name, and was left alone. */
  action: 'added' | 'kept' | 'taken';
  /** Whether its agent has no source that is set up. Such a run does nothing, and succeeds. */
  is_idle: boolean;
}

export interface InstalledCrew {
  dry_run: boolean;
  reports_folder: string;
  issues_gate?: string;
  files: Omit<FilePlan, 'save'>[];
  identities: (CrewIdentity & { action: 'added' | 'kept' })[];
  jobs: CrewJob[];
  /** The workers that push no facts yet. */
  hosts_without_facts: string[];
  to_update: StaleServer[];
  /** In a dry run, what would stop the real one. */
  obstacle: string | null;
}

/** Adds what the crew lacks: settings, keys and jobs. What exists is left as it is. */
export async function installCrew({ config, settings, isDryRun, timeoutMs }: CrewOptions): Promise<InstalledCrew> {
  const { context, close } = openContext('install', { config, settings, isDryRun: true });
  try {
    const mesh = await readMesh(meshFiles(config).record);
    const wanted = crewIdentities(config.name, [...gatesNamedIn(settings), ...(await gatesHere(config))]);
    requireFreeNames(mesh, wanted);
    let obstacle: string | null = null;
    const existing = await jobsOfOwnMesh(context).catch((error: unknown): Jobs => {
      if (!isDryRun || !(error instanceof MeshError)) throw error;
      obstacle = explain(error);
      return {};
    });
    const others = otherHosts(mesh, config.name);
    const jobs = Object.entries(crewJobs(config, settings, [config.name, ...others.keyed]));
    const files = [await planSettings(config, settings), ...planGateFiles(config, settings, mesh)];

    let to_update: StaleServer[] = [];
    if (!isDryRun) {
      for (const file of files) await file.save();
      const admitted = await admitIdentities(config, wanted, timeoutMs);
      to_update = serversToUpdate(meshFiles(config), admitted.mesh, admitted.logins, 'accepted');
      const missing = jobs.filter(([name]) => !existing[name]);
      if (missing.length > 0) await context.call('apply', { jobs: Object.fromEntries(missing), only_new: true });
    }
    return {
      dry_run: isDryRun,
      reports_folder: reportsFolderOf(context),
      issues_gate: context.settings.gates.issues,
      files: files.map(({ file, action }) => ({ file, action })),
      identities: wanted.map((one) => ({ ...one, action: hasIdentity(mesh, one) ? 'kept' : 'added' })),
      jobs: jobs.map(([name, job]) => describeJob(context, name, job, existing[name])),
      hosts_without_facts: others.unkeyed,
      to_update,
      obstacle,
    };
  } finally {
    await close();
  }
}

async function jobsOfOwnMesh(context: OpsContext): Promise<Jobs> {
  requireServersOf(await requireMesh(meshFiles(context.config)), context.config);
  const jobs: Jobs = {};
  for await (const page of pagesOf((after) => context.call('export', { after }))) Object.assign(jobs, page.jobs);
  return jobs;
}

/** The config beside a mesh that `cpr up` made may name the user's own server, which would not know the keys. */
function requireServersOf(mesh: Mesh, { nats }: Config): void {
  if (mesh.made_by === 'up' && !isSameServers(nats.servers, homeUrls(mesh)))
    throw new MeshError('config', `The mesh here is at ${homeUrls(mesh).join()}, not at ${nats.servers.join()}.`, {
      nextStep: `Add --nats ${homeUrls(mesh).join()}.`,
    });
}

function describeJob(context: OpsContext, name: string, job: Job, existing: Job | undefined): CrewJob {
  const { schedule, timezone, host } = existing ?? job;
  const agent = OPS_AGENTS.find((one) => one.name === name);
  const sources = agent && sourcesOf(agent, context.settings);
  const is_idle = sources?.every((source) => source.isConfigured?.(context) === false) ?? false;
  const action = existing === undefined ? 'added' : existing.identity === name ? 'kept' : 'taken';
  return { name, action, schedule, timezone, host, is_idle };
}
