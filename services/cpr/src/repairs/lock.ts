import { dirname, join } from 'node:path';
import { makePrivateFolder, statIfPresent } from '@agent-cpr/files';
import { pollUntil, tryLock, type Lock } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { Agent } from '../agent.ts';

/** One lock per Hermes home, whichever daemon or config asks. Folders that exist come first: the disk may be full. */
async function folderToLock({ config: { gateway }, state, gateway: { folder } }: Agent): Promise<string> {
  if (gateway.kind === 'hermes' && (await statIfPresent(gateway.home))) return gateway.home;
  const own = join(state.folder, 'repair-lock');
  const fallback = gateway.kind === 'service' && gateway.pidFile ? dirname(gateway.pidFile) : folder;
  return makePrivateFolder(own).then(
    () => own,
    () => fallback,
  );
}

/** When a request stops waiting for its turn: after the time that one restart may take. */
export function turnDeadlineMs({ config: { gateway } }: Agent, arrivedMs: number): number {
  const MARGIN_MS = 30_000;
  return arrivedMs + gateway.stopGraceMs + gateway.startTimeoutMs + gateway.stableForMs + MARGIN_MS;
}

export function busyError({ config }: Agent): MeshError {
  return new MeshError('busy', 'Another repair is under way. Nothing was changed.', {
    nextStep: `Follow it with: cpr status ${config.name}`,
  });
}

export async function acquireRepairLock(agent: Agent, waitMs: number): Promise<Lock | undefined> {
  const folder = await folderToLock(agent);
  return pollUntil(() => tryLock(folder), waitMs, 100);
}
