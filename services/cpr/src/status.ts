import { lastProviderError, mcpCounts } from '@agent-cpr/hermes';
import {
  formatDuration,
  isSessionId,
  messageOf,
  nextStepOf,
  type Finding,
  type GatewayFinding,
  type Repair,
  type Result,
} from '@agent-cpr/protocol';
import type { Agent } from './agent.ts';
import { insteadOfRestart } from './gateway/findings.ts';
import type { Observation } from './gateway/observer.ts';
import { startFaults } from './gateway/preflight.ts';
import { describeChanges } from './last-good/changes.ts';
import { budgetWaitMs, restartsInWindow } from './repairs/budget.ts';
import { describeIntent } from './repairs/carry-out.ts';
import { heldUntil, stateFinding, stateProblems } from './state.ts';
import { runReadTask } from './tasks/run.ts';

const SESSIONS_SCANNED = 20;
/** An older `cpr recover` knows such a finding by this ending, so it must stay. */
const WOULD_BE_REFUSED = 'A restart would be refused.';
const SUSPECTS_SHOWN = 3;
const SCAN_TIMEOUT_MS = 10_000;

export async function status(agent: Agent): Promise<Result<'status'>> {
  const { config, gateway, secrets, state } = agent;
  const home = config.gateway.kind === 'hermes' ? config.gateway.home : null;
  const [seen, suspects] = await Promise.all([gateway.observer.observe(), home ? sessionFindings(agent) : []]);
  const [intent, ledger, held] = await Promise.all([state.intent.read(), state.ledger.read(), heldUntil(state)]);
  const lastRepair = intent ? describeIntent(intent) : (ledger?.last?.repair ?? null);
  const restartsAtMs = ledger?.restartsAtMs ?? [];
  const { live, unit } = seen;
  const repairs = repairFindings(agent, seen, lastRepair, restartsAtMs);
  const faults = await faultFindings(agent, seen);
  const obstacle =
    faults.find(({ blocks_restart }) => blocks_restart) ?? repairs.find(({ code }) => code === 'budget_spent');
  const findings = [
    ...withWorkableSteps(config.name, seen.findings, obstacle),
    ...repairs,
    ...faults,
    ...(home ? await modelFindings(config.name, home) : []),
    ...suspects,
    ...(await changeFindings(agent, seen, faults)),
    ...[...stateProblems(state), ...(agent.events.problem ? [agent.events.problem] : [])].map((message) =>
      stateFinding(state, message),
    ),
    ...[...agent.notices].flatMap((notice) => notice()),
  ];
  return {
    gateway: {
      kind: config.gateway.kind,
      state: seen.state,
      pid: live?.process.pid ?? null,
      uptime_s: live ? Math.floor(live.ageMs / 1000) : null,
      responsive: seen.responsive,
      unit: unit?.name ?? null,
      home,
    },
    platforms: Object.fromEntries(
      Object.entries(live?.report.platforms ?? {}).map(([name, platform]) => [name, platform.state]),
    ),
    mcp: { ...(home ? mcpCounts(await secrets.hermesConfig()) : { configured: 0, enabled: 0 }), source: 'config' },
    findings: (['critical', 'warning', 'info'] as const).flatMap((severity) =>
      findings.filter((finding) => finding.severity === severity),
    ),
    restarts: {
      used: restartsInWindow(restartsAtMs, config.watch, Date.now()).length,
      limit: config.watch.restarts,
      per_s: config.watch.perMs / 1000,
    },
    last_repair: lastRepair,
    held_until: held,
    heals: config.watch.heal,
    plain_callers: agent.plainCallers.list(),
  };
}

async function faultFindings({ gateway }: Agent, seen: Observation): Promise<GatewayFinding[]> {
  if (seen.state === 'absent') return [];
  const untold = (await startFaults(gateway, seen)).filter((fault) =>
    seen.findings.every(({ code }) => code !== fault.code),
  );
  return untold.map(({ code, message, nextStep, blocksStart }) => ({
    code,
    severity: 'warning',
    message: blocksStart ? `${message} ${WOULD_BE_REFUSED}` : message,
    next_step: nextStep,
    ...(blocksStart && { blocks_restart: true }),
  }));
}

/** A changed config is worth a word only when the gateway is down, or could not start again. */
async function changeFindings(agent: Agent, seen: Observation, faults: Finding[]): Promise<Finding[]> {
  const isSuspect = seen.state === 'dead' || faults.some(({ code }) => code.startsWith('config_'));
  const changes = isSuspect ? await describeChanges(agent) : [];
  if (changes.length === 0) return [];
  const message = `The config has changed since the gateway last ran healthy. ${changes.join(' ')}`;
  return [
    {
      code: 'config_changed',
      severity: 'warning',
      message,
      next_step: `cpr rollback-config ${agent.config.name} --confirm`,
    },
  ];
}

function repairFindings(
  { config }: Agent,
  seen: Observation,
  last: Repair | null,
  restartsAtMs: readonly number[],
): Finding[] {
  const findings: Finding[] = [];
  if (last?.outcome === 'running')
    findings.push({
      code: 'repair_under_way',
      severity: 'info',
      message: `${last.command} is under way, asked for by ${last.sender}.`,
      next_step: `cpr status ${config.name}`,
    });
  if (last?.outcome === 'failed' && seen.state !== 'running')
    findings.push({
      code: 'repair_failed',
      severity: 'warning',
      message: `The last ${last.command} failed. ${last.message ?? ''}`,
      next_step: `cpr logs ${config.name}`,
    });
  const waitMs = budgetWaitMs(restartsAtMs, config.watch, Date.now());
  if (waitMs > 0 && Number.isFinite(waitMs))
    findings.push({
      code: 'budget_spent',
      severity: 'warning',
      message: `The restart budget is spent for the next ${formatDuration(waitMs)}.`,
      next_step: `If it cannot wait: cpr restart-gateway ${config.name} --confirm --force`,
    });
  return findings;
}

async function modelFindings(name: string, home: string): Promise<Finding[]> {
  const error = await lastProviderError(home, Date.now());
  if (!error) return [];
  return [
    {
      code: 'model_failing',
      severity: 'warning',
      message: `The last model call failed ${formatDuration(Date.now() - error.atMs)} ago, and a restart does not help. ${error.text}`,
      next_step: `Check the provider, its key and its quota: cpr read-config ${name} model`,
    },
  ];
}

/** Offers a plain restart only where one would be carried out. */
function withWorkableSteps(name: string, seen: Finding[], obstacle: GatewayFinding | undefined): Finding[] {
  if (!obstacle) return seen;
  return insteadOfRestart(
    seen,
    name,
    obstacle.blocks_restart ? `First mend ${obstacle.code}, below.` : obstacle.next_step,
  );
}

async function sessionFindings(agent: Agent): Promise<Finding[]> {
  const { name } = agent.config;
  try {
    const sessions = await runReadTask(agent, 'sessions', SESSIONS_SCANNED, SCAN_TIMEOUT_MS);
    return sessions
      .filter(({ id, problems }) => problems.length > 0 && isSessionId(id))
      .toSorted((a, b) => b.problems.length - a.problems.length)
      .slice(0, SUSPECTS_SHOWN)
      .map(({ id, evidence }) => ({
        code: 'suspect_session',
        severity: 'warning',
        message: `Session ${id} is suspect. ${evidence.join(' ')}`,
        next_step: `cpr kill-session ${name} ${id}`,
      }));
  } catch (error) {
    const nextStep = nextStepOf(error) ?? `cpr sessions ${name}`;
    return [{ code: 'sessions_unreadable', severity: 'warning', message: messageOf(error), next_step: nextStep }];
  }
}
