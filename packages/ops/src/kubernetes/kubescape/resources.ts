import { controllerOf, ownerByName } from '../owners.ts';
import type { ScannedObject } from './format.ts';

const GENERATED_ID = /^(path=\d+\/api=)?(?:apps|batch)?\/v1\/([^/]*)\/(Pod|ReplicaSet|Job)\/([^/]+)$/;

/** The id of the workload that owns a pod, ReplicaSet or Job, so that a new pod is not a new finding. */
export function foldedId(resourceId: string, object: ScannedObject | null | undefined): string {
  const [, file = '', namespace = '', kind = '', name] = GENERATED_ID.exec(resourceId) ?? [];
  if (name === undefined) return resourceId;
  const { ownerReferences = [], generateName } = object?.metadata ?? {};
  const declared = controllerOf(ownerReferences);
  const owner = ownerByName(declared ?? { kind, name });
  const version = (owner === declared && declared.apiVersion) || builtInVersion(owner.kind);
  if (owner.kind !== kind) return `${file}${version}/${namespace}/${owner.kind}/${owner.name}`;
  return generateName ? resourceId.slice(0, -name.length) + generateName : resourceId;
}

function builtInVersion(kind: string): string {
  return kind.endsWith('Job') ? 'batch/v1' : 'apps/v1';
}

/** An id has no fixed positions, and that of an RBAC subject names three objects. Only kinds are capitalised. */
export function kindsIn(resourceId: string): string[] {
  return resourceId.split('/').filter((part) => /^[A-Z][A-Za-z\d]+$/.test(part));
}
