import { MeshError } from '@agent-cpr/protocol';
import { refs } from './places.ts';
import { findSecret } from './scan.ts';
import { commitAt, git, isAncestor, setRefs, type Actor } from './shell.ts';
import type { Workspace } from './types.ts';

export interface Admission {
  /** The mirror's branch that holds the work. */
  ref: string;
  /** Why that is not the hardening branch. */
  fault?: string;
}

async function scanFault(
  mirror: Actor,
  workspace: Workspace,
  tip: string,
): Promise<{ fault: string; isOlder?: boolean } | undefined> {
  try {
    const secret = await findSecret(mirror, tip);
    if (!secret) return undefined;
    return {
      fault: `What looks like a secret is in commit ${secret.commit.slice(0, 7)}: ${secret.place}. If it is real, revoke it and take it out of the history.`,
      isOlder: await isAncestor(mirror, secret.commit, workspace.base),
    };
  } catch (error) {
    if (!(error instanceof MeshError) || error.code !== 'limit_reached') throw error;
    return { fault: `The changes are too large to scan for secrets: ${error.message}` };
  }
}

/** Moves the mirror's hardening branch to `tip`. Work that may never be pushed is set aside, so that it blocks no later session. */
export async function admit(mirror: Actor, workspace: Workspace, tip: string): Promise<Admission> {
  const branch = refs.branch(workspace.branch);
  const aside = refs.saved(workspace.id, 'work');
  const setAside = async (fault: string): Promise<Admission> => {
    await setRefs(mirror, [[aside, tip]]);
    return {
      ref: aside,
      fault: `${fault} Later sessions go on without this work: fetch it, and push what you want of it.`,
    };
  };
  const current = await commitAt(mirror, branch);
  const leadsToTip = current === undefined || (await isAncestor(mirror, current, tip));
  const scanned = await scanFault(mirror, workspace, tip);
  if (scanned) {
    const admission = await setAside(scanned.fault);
    if (scanned.isOlder && current && leadsToTip) await git(mirror, 'update-ref', '-d', branch, current);
    return admission;
  }
  if (!(await isAncestor(mirror, workspace.base, tip)))
    return setAside('The members rewrote commits from before the session, and a push is never forced.');
  if (leadsToTip) await git(mirror, 'update-ref', branch, tip, current ?? '');
  else if (!(await isAncestor(mirror, tip, current))) return setAside(`Another session has moved ${workspace.branch}.`);
  return { ref: branch };
}
