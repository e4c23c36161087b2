import { isSameProcess, type ProcessId } from '@agent-cpr/proc';
import { formatDuration, MeshError } from '@agent-cpr/protocol';
import type { Agent } from '../agent.ts';
import type { Observation } from '../gateway/observer.ts';
import { findBlocker } from '../gateway/preflight.ts';
import { heldUntil, type Ledger, type Outcome } from '../state.ts';
import { budgetWaitMs, restartsInWindow } from './budget.ts';
import { carryOut } from './carry-out.ts';
import { exclusively, intentFor, refusal, type RepairRequest } from './exclusive.ts';

export function restartGateway(agent: Agent, request: RepairRequest): Promise<Outcome> {
  return exclusively(agent, request, undefined, async () => {
    const ledger = (await agent.state.ledger.read()) ?? { restartsAtMs: [] };
    const shared = outcomeToShare(ledger, request.arrivedMs);
    if (!shared) return restartNow(agent, request, ledger);
    await agent.outcomes.remember(request, shared);
    return shared;
  });
}

/** A restart that ended while this request waited is the restart that it asked for. */
function outcomeToShare({ last }: Ledger, arrivedMs: number): Outcome | undefined {
  const endedMs = Date.parse(last?.repair.ended_at ?? '');
  return last?.repair.command === 'restart-gateway' && endedMs > arrivedMs && endedMs <= Date.now()
    ? last.outcome
    : undefined;
}

async function restartNow(agent: Agent, request: RepairRequest, ledger: Ledger): Promise<Outcome> {
  const { force, onlyIfStill } = request;
  const { config, gateway, state } = agent;
  const startedMs = Date.now();
  const seen = await gateway.observer.observe({ probes: false });
  if (onlyIfStill && !(await isUnchanged(agent, seen, onlyIfStill.process)))
    throw new MeshError('busy', 'The gateway has changed since it was checked.');
  const blocker = await findBlocker(gateway, seen, false);
  if (blocker) throw refusal(blocker);

  const waitMs = budgetWaitMs(ledger.restartsAtMs, config.watch, startedMs);
  if (waitMs > 0 && !force) {
    const again = Number.isFinite(waitMs) ? ` It allows another in ${formatDuration(waitMs)}.` : '';
    throw new MeshError(
      'limit_reached',
      `The budget of ${config.watch.restarts} restarts per ${formatDuration(config.watch.perMs)} is spent.${again}`,
      {
        nextStep: `Find the cause in the logs, or pass the budget: cpr restart-gateway ${config.name} --confirm --force`,
      },
    );
  }
  request.onBegun?.();
  // Recorded first, so that a crash during the restart still counts.
  await state.ledger.write({
    ...ledger,
    restartsAtMs: [...restartsInWindow(ledger.restartsAtMs, config.watch, startedMs), startedMs],
  });
  return carryOut(agent, intentFor(agent, request, seen, startedMs), undefined);
}

async function isUnchanged({ state }: Agent, seen: Observation, process: ProcessId | undefined): Promise<boolean> {
  const isSame = process ? isSameProcess(seen.live?.process, process) : seen.state === 'dead' && !seen.inTransition;
  return isSame && (await heldUntil(state)) === null;
}
