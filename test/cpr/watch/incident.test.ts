import { expect, onTestFinished, test, vi } from 'vitest';
import type { Agent } from '../../../services/cpr/src/agent.ts';
import type { Alert, Alerts } from '../../../services/cpr/src/watch/alerts.ts';
import { Incident } from '../../../services/cpr/src/watch/incident.ts';
import { scratch } from '../../support/scratch.ts';

const TROUBLE = { title: 'It is dead', lines: [], isCritical: true };
const SETTLE_MS = 10_000;

test.for(['open', 'escalate'] as const)('after %s, the time that it must stay well starts anew', async (relapse) => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const stages: string[] = [];
  const alerts = { raise: async ({ stage }: Alert) => void stages.push(stage) } as Alerts;
  const incident = await Incident.load({ state: { folder: scratch() } } as Agent, alerts, 'gateway');
  const well = () => incident.well(SETTLE_MS, async () => ({ title: 'It is back', line: '' }));

  await incident.open(TROUBLE);
  await well();
  await incident[relapse](TROUBLE);
  vi.advanceTimersByTime(SETTLE_MS);
  await well();
  expect(stages).not.toContain('cleared');
  vi.advanceTimersByTime(SETTLE_MS);
  await well();
  expect(stages.at(-1)).toBe('cleared');
});
