import type { Finding, GatewayState } from '@agent-cpr/protocol';
import type { Assessment, Facts } from './facts.ts';
import { finding, restartStep } from './findings.ts';

/** No process lives: should one? */
export function assessDown(facts: Facts): Assessment {
  const { agent, claims, unit } = facts;
  const down = (state: GatewayState, findings: Finding[], inTransition: boolean = false): Assessment => ({
    state,
    inTransition,
    responsive: null,
    findings,
  });
  if (!claims.exists && !unit && !facts.repair)
    return down('absent', [
      finding('critical', 'gateway_absent', facts.whenAbsent.message, facts.whenAbsent.nextStep ?? restartStep(agent)),
    ]);
  if (!isWanted(facts))
    return down('stopped', [
      finding(
        'warning',
        'gateway_stopped',
        'The gateway was stopped on purpose, or never started.',
        restartStep(agent),
      ),
    ]);

  // A main pid without a process means that systemd has not noticed yet.
  const isManagerBusy = unit !== undefined && (unit.activeState.endsWith('activating') || unit.mainPid !== undefined);
  const reason = claims.exitReason ? ` It last said: ${claims.exitReason}` : '';
  const findings = [
    finding(
      'critical',
      'gateway_dead',
      `The gateway should be running, and is not.${reason}`,
      isManagerBusy ? `cpr logs ${agent}` : restartStep(agent),
    ),
    ...refutedFindings(facts),
  ];
  if (isManagerBusy)
    findings.push(
      finding('warning', 'unit_restarting', `systemd is about to start ${unit.name} again.`, `cpr logs ${agent}`),
    );
  if (unit?.activeState === 'failed')
    findings.push(finding('warning', 'unit_failed', `${unit.name} has failed (${unit.result}).`, `cpr logs ${agent}`));
  return down('dead', findings, isManagerBusy);
}

function isWanted({ claims, unit, repair }: Facts): boolean {
  if (repair === 'under_way') return true;
  if (!unit) return claims.shouldRun || repair === 'failed';
  if (unit.activeState === 'inactive') return false;
  return !(['failed', 'deactivating'].includes(unit.activeState) && unit.wasStopped);
}

function refutedFindings({ refuted }: Facts): Finding[] {
  if (!refuted) return [];
  const { file, pid } = refuted.claim;
  const [code, message, nextStep] = (
    {
      gone: [
        'stale_pid_file',
        `${file} is stale: process ${pid} no longer exists.`,
        'Nothing to clean up: a restart replaces it.',
      ],
      zombie: [
        'zombie',
        `Process ${pid} is a zombie: it has exited, and its parent has not noticed.`,
        'It holds nothing, and does not block a restart.',
      ],
      reused: [
        'pid_reused',
        `The pid ${pid} in ${file} has been reused by another process.`,
        'Do not signal it. A restart leaves it alone.',
      ],
    } as const
  )[refuted.verdict];
  return [finding('info', code, message, nextStep)];
}
