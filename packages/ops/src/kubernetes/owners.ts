export interface Reference {
  kind: string;
  name: string;
}

// Kubernetes makes up suffixes without vowels, so that they spell no words.
const RANDOM = '[bcdfghjklmnpqrstvwxz2456789]';
const MINUTE = '\\d{8,10}';
const GENERATED_NAMES = [
  { kind: 'Pod', suffix: new RegExp(`-${MINUTE}-${RANDOM}{5}$`), ownerKind: 'CronJob' },
  { kind: 'Pod', suffix: new RegExp(`-${RANDOM}{8,10}-${RANDOM}{5}$`), ownerKind: 'Deployment' },
  { kind: 'ReplicaSet', suffix: new RegExp(`-${RANDOM}{6,10}$`), ownerKind: 'Deployment' },
  { kind: 'Job', suffix: new RegExp(`-${MINUTE}$`), ownerKind: 'CronJob' },
];

/** The owner that a generated name points to, for an object whose own word on it is not at hand. */
export function ownerByName(object: Reference): Reference {
  const match = GENERATED_NAMES.find(({ kind, suffix }) => kind === object.kind && suffix.test(object.name));
  return match ? { kind: match.ownerKind, name: object.name.replace(match.suffix, '') } : object;
}

/** A static pod belongs to its node, but has a steady name and is a workload of its own. */
export function controllerOf<Owner extends Reference & { controller?: boolean | null }>(
  owners: readonly Owner[],
): Owner | undefined {
  const owner = owners.find(({ controller }) => controller) ?? owners[0];
  return owner?.kind === 'Node' ? undefined : owner;
}
