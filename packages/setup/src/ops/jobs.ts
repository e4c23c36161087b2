import { JOB_DEFAULTS, type Job, type Jobs } from '@agent-cpr/calls';
import { membersOf, type Config, type Mesh } from '@agent-cpr/config';
import { OPS_AGENTS, type OpsAgent, type OpsSettings, type Source } from '@agent-cpr/ops';
import { shellQuote } from '@agent-cpr/proc';
import { factsIdentityOf, hasIdentity } from './identities.ts';

const FACTS_SCHEDULE = '10 5 * * *';
const PUBLISHING_MS = 10 * 60_000;

export function sourcesOf({ reports }: OpsAgent, settings: OpsSettings): Source[] {
  return reports.flatMap((report) => report.sources(settings));
}

/** A slow source is to be reported as one, so the job must outlast it. */
function timeoutFor(sources: readonly Source[]): Pick<Job, 'timeout'> {
  const neededMs = Math.max(0, ...sources.map(({ timeoutMs = 0 }) => timeoutMs)) + PUBLISHING_MS;
  return neededMs > JOB_DEFAULTS.timeoutMs ? { timeout: `${Math.ceil(neededMs / 60_000)}m` } : {};
}

/** The mesh's other workers, by whether a key for their facts has been made. */
export function otherHosts(mesh: Mesh | undefined, own: string): { keyed: string[]; unkeyed: string[] } {
  const hosts = (mesh ? membersOf(mesh) : []).flatMap(({ name, roles }) =>
    roles.includes('worker') && name !== own ? name : [],
  );
  const keyed = hosts.filter((host) => hasIdentity(mesh, { name: factsIdentityOf(host), role: 'ops' }));
  return { keyed, unkeyed: hosts.filter((host) => !keyed.includes(host)) };
}

/** Each job is named after its identity. A run has no config, so it is told where the settings and Hermes are. */
export function crewJobs(config: Config, settings: OpsSettings, factsHosts: readonly string[]): Jobs {
  const timezone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const { gateway } = config;
  const env = gateway.kind === 'hermes' ? { env: { HERMES_HOME: gateway.home } } : {};
  const facts = factsHosts.map((host): [string, Job] => {
    const identity = factsIdentityOf(host);
    return [identity, { schedule: FACTS_SCHEDULE, timezone, host, identity, script: 'cpr facts push' }];
  });
  const agents = OPS_AGENTS.map((agent): [string, Job] => {
    const { name, schedule } = agent;
    const script = `cpr ops run ${name} --ops ${shellQuote(settings.file)}`;
    return [
      name,
      {
        schedule,
        timezone,
        host: config.name,
        identity: name,
        script,
        ...env,
        ...timeoutFor(sourcesOf(agent, settings)),
      },
    ];
  });
  return Object.fromEntries([...facts, ...agents]);
}
