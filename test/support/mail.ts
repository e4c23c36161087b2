import { randomUUID } from 'node:crypto';
import type { BridgeBeat, TurnResult } from '@agent-cpr/calls';
import { expect } from 'vitest';
import { jobMesh } from './jobs.ts';
import { eventually } from './scratch.ts';

/** A store and an orchestrator, on which the test itself makes the calls of clomp's bridge. */
export async function mailMesh(config: Record<string, unknown> = {}, more: Parameters<typeof jobMesh>[0] = {}) {
  const mesh = await jobMesh({ config, worker: false, ...more });
  const beat = (said: Partial<BridgeBeat> = {}) =>
    mesh.call('bridge-beat', { token: null, backend: 'test', ...said }, 'clomp');
  /** Waits for the next message, ends its turn, and returns it as it was claimed. */
  const answer = async (result: Partial<TurnResult> = {}) => {
    const token = randomUUID();
    const task = await eventually(async () => {
      const claimed = (await mesh.call('claim-task', { token }, 'clomp')).task;
      expect(claimed).not.toBeNull();
      return claimed!;
    });
    await eventually(() =>
      mesh.call('finish-task', { task: task.task, token, state: 'completed', ...result }, 'clomp'),
    );
    return task;
  };
  await eventually(() => beat());
  return { ...mesh, beat, answer };
}
