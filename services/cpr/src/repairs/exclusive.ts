import type { ProcessId } from '@agent-cpr/proc';
import { MeshError, type RepairName } from '@agent-cpr/protocol';
import type { Agent } from '../agent.ts';
import { commandEvent } from '../events.ts';
import type { Observation } from '../gateway/observer.ts';
import type { Fault } from '../gateway/program.ts';
import type { Ticket } from '../outcomes.ts';
import type { Intent, Outcome } from '../state.ts';
import { carryOut, type Change } from './carry-out.ts';
import { acquireRepairLock, busyError, turnDeadlineMs } from './lock.ts';

export interface RepairRequest extends Ticket {
  command: RepairName;
  arrivedMs: number;
  force?: boolean;
  /** Healing acts on a check made before it had the lock, so it names the process that it saw, if any. */
  onlyIfStill?: { process: ProcessId | undefined };
  /** Called once the restart has passed its checks. */
  onBegun?: () => void;
}

/** The record of a repair that is about to stop the gateway as `seen`, and to start it again. */
export function intentFor(
  { gateway }: Agent,
  { command, sender, id, label }: RepairRequest,
  seen: Observation,
  startedMs: number,
): Intent {
  const { surroundings } = gateway.observer;
  return {
    command,
    sender,
    id,
    label,
    startedMs,
    shouldRun: true,
    old: seen.live?.process,
    surroundings,
    warnings: [],
  };
}

/** Runs `work` under the repair lock, unless this id has an outcome already. A refusal is thrown, and uses up no id. */
export async function exclusively(
  agent: Agent,
  request: RepairRequest,
  change: Change | undefined,
  work: () => Promise<Outcome>,
): Promise<Outcome> {
  const lock = await acquireRepairLock(agent, turnDeadlineMs(agent, request.arrivedMs) - Date.now());
  if (!lock) throw busyError(agent);
  try {
    await finishIntent(agent, change);
    return (await agent.outcomes.recall(request)) ?? (await work());
  } finally {
    await lock.release();
  }
}

/** Finishes a repair whose process has died. Undefined when there is none, or its process still holds the lock. */
export async function resumeRepair(agent: Agent, change: Change | undefined): Promise<Outcome | undefined> {
  const lock = await acquireRepairLock(agent, 0);
  return lock && finishIntent(agent, change).finally(() => lock.release());
}

async function finishIntent(agent: Agent, change: Change | undefined): Promise<Outcome | undefined> {
  const intent = await agent.state.intent.read();
  if (!intent) return undefined;
  const outcome = await carryOut(agent, intent, change);
  // The process that would have recorded it is gone.
  await agent.events.record(commandEvent(intent, outcome));
  return outcome;
}

export function refusal({ message, nextStep }: Fault): MeshError {
  return new MeshError('failed', `${message} The gateway was left as it was.`, { nextStep });
}
