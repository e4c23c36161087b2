import type { Finding, GatewayState } from '@agent-cpr/protocol';
import { assessDown } from './assess-down.ts';
import { assessLive } from './assess-live.ts';
import type { Assessment, Facts } from './facts.ts';
import { finding, insteadOfRestart } from './findings.ts';

/** Turns what was observed into a state and findings. It believes the process table, not the files. */
export function assess(facts: Facts): Assessment {
  return facts.live ? assessLive(facts, facts.live) : assessDown(facts);
}

export const callsForRestart = (state: GatewayState): boolean => state === 'dead' || state === 'unresponsive';

/** Adds what may lie behind a state. Where a restart cannot help, it is no longer offered. */
export function withCauses(
  assessment: Assessment,
  facts: Facts,
  isDiskFull: boolean,
): Assessment & { isIncurable: boolean } {
  const causes = incurableFindings(facts, assessment.state, isDiskFull);
  const damaged = facts.claims.problems.map((problem) =>
    finding('warning', 'file_damaged', problem, 'The next start of the gateway writes it anew.'),
  );
  const [cause] = causes;
  const findings = cause ? insteadOfRestart(assessment.findings, facts.agent, cause.next_step) : assessment.findings;
  return { ...assessment, isIncurable: cause !== undefined, findings: [...findings, ...causes, ...damaged] };
}

function incurableFindings({ claims, place }: Facts, state: GatewayState, isDiskFull: boolean): Finding[] {
  if (!callsForRestart(state)) return [];
  if (isDiskFull)
    return [
      finding(
        'critical',
        'disk_full',
        `The disk that holds ${place} is full. A restart does not help.`,
        'Free some space.',
      ),
    ];
  if (state !== 'dead' || !claims.wasRefusedLogin) return [];
  return [
    finding(
      'critical',
      'token_revoked',
      'A platform refused its login. A restart does not help.',
      'Give the gateway a new token.',
    ),
  ];
}
