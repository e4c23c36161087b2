import { bootId, isSameProcess } from '@agent-cpr/proc';
import { MeshError, type Repair } from '@agent-cpr/protocol';
import { currentRedactor, type Agent } from '../agent.ts';
import { startGateway, type Started } from '../gateway/start.ts';
import { stopGateway } from '../gateway/stop.ts';
import { outcomeOf, resultOf } from '../outcomes.ts';
import type { Intent, Outcome } from '../state.ts';

/** The work done while the gateway is down. It must be safe to run again after an interruption. */
export type Change = (agent: Agent, intent: Intent) => Promise<{ warnings: string[] }>;

export function describeIntent({ command, sender, startedMs, old }: Intent): Repair {
  return {
    command,
    sender,
    outcome: 'running',
    started_at: new Date(startedMs).toISOString(),
    old_pid: old?.pid ?? null,
  };
}

/**
 * Stops the gateway, makes the change, starts it again and records the outcome. The caller holds the lock.
 * Each step acts on what it observes, so the same call finishes a repair that was cut short.
 */
export async function carryOut(agent: Agent, intent: Intent, change: Change | undefined): Promise<Outcome> {
  const { state } = agent;
  agent.gateway.observer.surroundings = intent.surroundings;
  await state.intent.write(intent);
  const raw = await outcomeOf(intent.session ? repairSession(agent, intent, change) : restart(agent, intent));
  const outcome = (await currentRedactor(agent)).value(raw);

  const { live } = await agent.gateway.observer.observe({ routine: true, probes: false });
  const repair: Repair = {
    ...describeIntent(intent),
    outcome: outcome.ok ? 'ok' : 'failed',
    ended_at: new Date().toISOString(),
    message: outcome.ok ? undefined : outcome.error.message,
    new_pid: isSameProcess(live?.process, intent.old) ? undefined : live?.process.pid,
  };
  const started = live && { pid: live.process.pid, startTicks: live.process.startTicks, bootId: bootId() };
  await state.leftDown.write(intent.shouldRun && !outcome.ok ? { atMs: Date.now() } : undefined);
  await state.ledger.write({ restartsAtMs: [], ...(await state.ledger.read()), last: { repair, outcome, started } });
  await agent.outcomes.remember({ ...intent, sessionId: intent.session?.id }, outcome);
  await state.intent.write(undefined);
  return outcome;
}

function start({ config, gateway, state }: Agent, intent: Intent): Promise<Started> {
  return startGateway(gateway, {
    agent: config.name,
    old: intent.old,
    launched: intent.launched,
    onLaunched: (launched) => state.intent.write({ ...intent, launched }),
  });
}

async function restart(agent: Agent, intent: Intent): Promise<unknown> {
  const seen = await agent.gateway.observer.observe({ probes: false });
  const isReplaced = seen.live !== undefined && !isSameProcess(seen.live.process, intent.old);
  const killed = !isReplaced && (await stopGateway(agent.gateway, seen));
  const { pid, warnings } = await start(agent, intent);
  const turns = seen.live?.report.activeTurns ? `${seen.live.report.activeTurns} chat turn(s)` : 'any work';
  const cut = killed
    ? [`The old process outlasted stop_grace and was killed, with ${turns} that it had in flight.`]
    : [];
  return {
    old_pid: intent.old?.pid ?? null,
    new_pid: pid,
    took_ms: Date.now() - intent.startedMs,
    killed,
    ...intent.rollback,
    warnings: [...intent.warnings, ...cut, ...warnings],
  };
}

async function repairSession(agent: Agent, begun: Intent, change: Change | undefined): Promise<unknown> {
  const changed = begun.changed ?? (await outcomeOf(stopAndChange(agent, begun, change)));
  const intent = { ...begun, changed };
  await agent.state.intent.write(intent);

  // Even when the change failed: the gateway was stopped for it. One that could not be stopped is left as it is.
  const { live } = await agent.gateway.observer.observe({ probes: false });
  const needsStart = intent.shouldRun && !isSameProcess(live?.process, intent.old);
  const started = needsStart
    ? await start(agent, intent).catch((error: unknown) => failedAfter(changed, intent, error))
    : undefined;
  const result = resultOf(changed) as { warnings: string[] };
  return {
    ...result,
    gateway: { restarted: started !== undefined, pid: started?.pid ?? null },
    warnings: [...intent.warnings, ...result.warnings, ...(started?.warnings ?? [])],
  };
}

async function stopAndChange(agent: Agent, intent: Intent, change: Change | undefined): Promise<unknown> {
  if (!change)
    throw new MeshError(
      'failed',
      `${intent.command} was cut short, and may be partly done. Nothing is removed before it is backed up.`,
      {
        nextStep: `Run it again: cpr ${intent.command} ${agent.config.name} ${intent.session?.id ?? ''}`,
      },
    );
  await stopGateway(agent.gateway, await agent.gateway.observer.observe({ probes: false }));
  const { live } = await agent.gateway.observer.observe({ probes: false });
  if (live)
    throw new MeshError(
      'failed',
      `Something started the gateway again as process ${live.process.pid}, so no session was changed.`,
      {
        nextStep: 'Name its unit in gateway.unit, or pause whatever restarts it.',
      },
    );
  return change(agent, intent);
}

function failedAfter(changed: Outcome, { command, session }: Intent, error: unknown): never {
  if (!(error instanceof MeshError)) throw error;
  const first = changed.ok
    ? `${command} changed the session, whose backup is ${session?.backupFile ?? ''}.`
    : changed.error.message;
  throw new MeshError('failed', `${first} ${error.message}`, { nextStep: error.nextStep, log: error.log });
}
