import { expect, onTestFinished, test } from 'vitest';
import { Lab } from '../../scripts/bench/lab.ts';
import { startDormantMesh } from '../../scripts/soak/dormant.ts';
import { soak } from '../../scripts/soak/soak.ts';
import { awaitBeats } from '../support/daemon.ts';
import { needProgram } from '../support/programs.ts';

function openLab() {
  const lab = new Lab();
  onTestFinished(() => lab.close());
  return lab;
}

// So short a run is all warm-up, so whether anything grows is not asked.
test('a short soak does every kind of load, and reads every kind of gauge', async (context) => {
  needProgram(context, 'git');
  const { tallies, verdicts } = await soak(openLab(), 10_000, () => undefined);
  expect(tallies.filter(({ done, failed }) => done === 0 || failed > 0)).toEqual([]);
  expect(verdicts.filter(({ last }) => last > 0).map(({ name }) => name)).toEqual(
    expect.arrayContaining([
      ...['worker: RSS', 'gate: live heap', 'web: descriptors', "clomp: bridge's audit"],
      ...['nats-server: connections', 'nats-server: other subscriptions', 'nats-server: subscriptions for buses'],
      ...['rune: other files', 'cpr-state: other records', 'cpr-mail: files, size'],
    ]),
  );
});

test('an idle mesh starts no agent and takes no turn', async (context) => {
  needProgram(context, 'git');
  const { line, modelCalls, wake } = await startDormantMesh(openLab());
  // Longer than the bridge takes to look at its gateway again.
  await awaitBeats(await line.connection(), 'clomp', 5);
  expect(await modelCalls()).toEqual({ agentStarts: 0, chatMessages: 0 });
  await wake();
  const woken = await modelCalls();
  expect(woken.agentStarts).toBe(1);
  expect(woken.chatMessages).toBeGreaterThan(0);
});
