import type { Container } from '../facts/schema.ts';
import type { Workload, WorkloadContainer } from '../kubernetes/cluster.ts';
import type { Definition, Definitions } from './definitions.ts';
import { readDefinitions } from './inventory.ts';
import { topic, type Breach, type Topic } from './topic.ts';
import { zonePolicy, type ZonePolicy } from './zone-policy.ts';

/** Each entry is a report of the compliance agent. The rules on repos are in repos.ts. */
export const TOPICS: Topic[] = [
  topic({
    name: 'timezone',
    title: 'Time zones',
    policy: zonePolicy,
    host: { part: 'timezone', judge: hostZone },
    container: containerZone,
    workload: ({ containers }, policy) => containers.flatMap((container) => workloadZone(container, policy)),
  }),
  topic({
    name: 'logging',
    title: 'Logging',
    policy: ({ settings }) => settings.compliance.log_drivers,
    container: containerLogging,
  }),
  topic({
    name: 'provenance',
    title: 'Provenance',
    needsRepos: true,
    policy: (context) => context.once(readDefinitions),
    container: (container, definitions, host) => containerOrigin(container, definitions.ofContainer(host, container)),
    workload: workloadOrigin,
  }),
];

const warning = (rule: string, message: string, data?: Breach['data']): Breach => ({
  rule,
  severity: 'warning',
  message,
  data,
});

function hostZone(actual: string, { zone, isWanted }: ZonePolicy): Breach[] {
  return isWanted(actual) ? [] : [warning('host-timezone', `Its time zone is ${actual}, not ${zone}.`)];
}

/** TZ comes before /etc/localtime. With the mount alone, a wrong zone is the host's finding. */
function zoneFault(value: string | undefined, hasMount: boolean, { zone, isWanted }: ZonePolicy): string | undefined {
  if (value && !value.endsWith('/etc/localtime')) return isWanted(value) ? undefined : `has TZ=${value}, not ${zone}.`;
  return hasMount || isWanted('UTC') ? undefined : `has neither TZ=${zone} nor the host's /etc/localtime.`;
}

function containerZone({ timezone, mounts }: Container, policy: ZonePolicy): Breach[] {
  const hasMount = mounts.some(({ destination }) => destination === '/etc/localtime');
  const fault = zoneFault(timezone, hasMount, policy);
  return fault ? [warning('container-timezone', `It ${fault}`, { zone: policy.zone })] : [];
}

export function workloadZone(container: WorkloadContainer, policy: ZonePolicy): Breach[] {
  const { name, timeZone, mountsLocaltime, mayInheritTimeZone } = container;
  const fault = mayInheritTimeZone ? undefined : zoneFault(timeZone, mountsLocaltime, policy);
  const data = { zone: policy.zone, container: name };
  return fault ? [{ ...warning('workload-timezone', `Its container ${name} ${fault}`, data), key: name }] : [];
}

function containerLogging({ log_driver, log_max_size }: Container, allowed: string[]): Breach[] {
  if (log_driver === undefined) return [warning('log-driver-unknown', 'Its facts name no log driver.')];
  if (allowed.length > 0 && !allowed.includes(log_driver))
    return [warning('log-driver', `Its log driver is ${log_driver}, not ${allowed.join(' or ')}.`)];
  const isUnbounded = log_driver === 'json-file' && !/^[1-9]/.test(log_max_size ?? '');
  return isUnbounded ? [warning('log-unbounded', 'Its json-file log has no max-size, so it grows without bound.')] : [];
}

const fullImage = (image: string): string => image.replace(/^(docker\.io\/)?(library\/)?/, '').replace(/:latest$/, '');

function containerOrigin({ compose, image }: Container, matches: Definition[]): Breach[] {
  if (!compose) return [warning('not-from-compose', 'Compose did not start it, so no file is known to define it.')];
  const [one] = matches;
  if (!one)
    return [
      warning('not-in-repo', `No repo defines the service ${compose.service ?? '?'} of project ${compose.project}.`),
    ];
  // An image with a variable in it, or one that is built, cannot be compared.
  const mayBeSame = (defined?: string): boolean =>
    defined === undefined || defined.includes('$') || fullImage(defined) === fullImage(image);
  if (matches.some((match) => mayBeSame(match.image))) return [];
  return [warning('image-differs', `It runs ${image}, but ${one.path} in ${one.repo} has ${one.image ?? ''}.`)];
}

export function workloadOrigin(workload: Workload, definitions: Definitions): Breach[] {
  const isMadeByOther = workload.ownerKind !== undefined;
  if (isMadeByOther || definitions.ofWorkload(workload).length > 0 || definitions.hasReleaseOf(workload)) return [];
  return [warning('not-in-repo', 'No repo has a manifest or a Helm release for it.')];
}
