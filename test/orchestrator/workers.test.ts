import type { WorkerBeat } from '@agent-cpr/calls';
import { expect, test } from 'vitest';
import { Workers } from '../../services/orchestrator/src/workers.ts';

function workersWith(beats: Record<string, Partial<WorkerBeat>>) {
  const workers = new Workers(undefined as never);
  for (const [name, beat] of Object.entries(beats))
    workers.hear(name, { version: '1', concurrency: 2, tokens: [], running: 0, agents: [], targets: [], ...beat });
  return workers;
}

test('a worker with a full disk is passed over, even for a busy one', () => {
  const workers = workersWith({ full: { is_disk_full: true }, busy: { running: 2 } });
  expect([workers.pick({}), workers.pick({})]).toEqual(['busy', 'busy']);
});

test('it still gets a run that no other can take, which then fails with the reason', () => {
  const workers = workersWith({ full: { is_disk_full: true, agents: ['pi'] }, well: {} });
  expect(workers.ableToRun({ host: 'full' })).toEqual(['full']);
  expect(workers.ableToRun({ prompt: 'Go.', agent: 'pi' })).toEqual(['full']);
});
