import type { Job } from '@agent-cpr/calls';
import { OPERATOR, type Config } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import type { StoredJob } from '../store/kinds.ts';

export type Reach = 'any' | 'own' | 'none';

/** Whoever may define a job has a shell on its worker, so without an allow list only the operator may. */
export function reachOf(allow: Config['allow'], sender: string): Reach {
  const grants = allow && Object.hasOwn(allow, sender) ? allow[sender] : undefined;
  if (!grants) return sender === OPERATOR && !allow ? 'any' : 'none';
  return grants.includes('jobs') ? 'any' : grants.includes('own-jobs') ? 'own' : 'none';
}

export function forbidden(sender: string, what: string, grant: 'jobs' | 'own-jobs'): MeshError {
  return new MeshError('forbidden', `${sender} may not ${what}.`, {
    nextStep: `Add ${grant} to allow.${sender} in the orchestrator's config.`,
  });
}

export function requireOwnership(reach: Reach, sender: string, name: string, job: StoredJob | undefined): void {
  // One that the operator has since moved or given more rights is no longer the agent's to change or to run.
  if (reach === 'any' || !job || (job.owner === sender && !reachesBeyond(job.spec, sender))) return;
  throw forbidden(sender, `change ${name}, which is not its own`, 'jobs');
}

/** What in this job would give its author more than a shell in its own account. */
export function reachesBeyond({ host, run_as, identity, origin }: Job, sender: string): string | undefined {
  if (host !== sender) return `run on ${host ?? 'another host'}`;
  if (origin && origin.agent !== sender) return `deliver as ${origin.agent}`;
  return run_as ? 'use run_as' : identity ? 'use an identity' : undefined;
}
