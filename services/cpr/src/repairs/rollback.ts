import { readFile, rm } from 'node:fs/promises';
import { statIfPresent, writeAtomically } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import type { Agent } from '../agent.ts';
import { findBlocker } from '../gateway/preflight.ts';
import { describeChanges } from '../last-good/changes.ts';
import { changedFiles } from '../last-good/store.ts';
import type { Outcome } from '../state.ts';
import { carryOut } from './carry-out.ts';
import { exclusively, intentFor, refusal, type RepairRequest } from './exclusive.ts';

/** Outside the restart budget: a bad config has usually spent it, and one rollback leaves nothing more to roll back. */
export function rollbackConfig(agent: Agent, request: RepairRequest): Promise<Outcome> {
  return exclusively(agent, request, undefined, async () => {
    const { gateway, config } = agent;
    const startedMs = Date.now();
    const files = await changedFiles(agent);
    if (!files?.length)
      throw new MeshError(
        'not_found',
        files
          ? 'The config is the same as when the gateway last ran healthy.'
          : 'No config has been seen to run healthy yet.',
        {
          nextStep: `Look for the cause with: cpr logs ${config.name}`,
        },
      );
    const changes = await describeChanges(agent);
    const suffix = `.rejected-${new Date(startedMs).toISOString().replace(/\W/g, '')}`;
    const swaps = files.map(({ path, copy, good, current }) => ({
      path,
      good: good === undefined ? undefined : copy,
      kept: current === undefined ? undefined : path + suffix,
    }));

    for (const { path, kept } of swaps) if (kept) await replace(kept, path);
    for (const { path, good } of swaps) await replace(path, good);
    const seen = await gateway.observer.observe({ probes: false });
    const blocker = await findBlocker(gateway, seen, false);
    if (blocker) {
      for (const { path, kept } of swaps) await replace(path, kept);
      for (const { kept } of swaps) if (kept) await rm(kept);
      throw refusal({
        ...blocker,
        message: `The last good config would not start either, so it was not put back. ${blocker.message}`,
      });
    }
    const rollback = { changes, rejected: swaps.flatMap(({ kept }) => kept ?? []) };
    return carryOut(agent, { ...intentFor(agent, request, seen, startedMs), rollback }, undefined);
  });
}

/** Gives `path` the content of `source`, or removes it when there is no source. */
async function replace(path: string, source: string | undefined): Promise<void> {
  if (source === undefined) return rm(path, { force: true });
  if (!(await statIfPresent(source))?.isFile())
    throw new MeshError('failed', `${source} is not a regular file.`, { nextStep: 'Move it away.' });
  return writeAtomically(path, await readFile(source));
}
