import type { Found } from '../../core/types.ts';
import type { Named } from '../objects.ts';
import { controllerOf, ownerByName, type Reference } from '../owners.ts';

export type Placed = Reference & { namespace: string };

/** Gives the subject of a finding on an object: the workload that owns it, whose name lasts. */
export type SubjectOf = (object: Placed) => string;

export function label({ kind, namespace, name }: Placed): string {
  return `${kind} ${namespace && `${namespace}/`}${name}`;
}

export function subjectsFrom(objects: Record<'Pod' | 'ReplicaSet' | 'Job', readonly Named[]>): SubjectOf {
  const owners = new Map<string, Reference | undefined>();
  for (const [kind, listed] of Object.entries(objects))
    for (const { metadata } of listed) owners.set(label({ kind, ...metadata }), controllerOf(metadata.ownerReferences));
  const up = (object: Placed): Placed => {
    const key = label(object);
    return { ...object, ...(owners.has(key) ? owners.get(key) : ownerByName(object)) };
  };
  // A pod, its ReplicaSet or Job, and what owns that.
  return (object) => label(up(up(object)));
}

/** One finding for each rule, subject and key, and the same one in whatever order the pods were listed. */
export function distinct(found: readonly Found[]): Found[] {
  const sorted = found.toSorted((a, b) => a.message.localeCompare(b.message));
  return [...new Map(sorted.map((one) => [`${one.rule} ${one.subject} ${one.key ?? ''}`, one])).values()];
}
