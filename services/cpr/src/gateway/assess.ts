import type { PidClaim } from '@agent-cpr/hermes';
import type { ProcessEntry, UnitStatus } from '@agent-cpr/proc';
import { formatDuration, type Finding, type GatewayState } from '@agent-cpr/protocol';
import type { Health } from './health.ts';
import type { Verdict } from './identify.ts';
import type { Claims, GatewayProgram, SelfReport } from './program.ts';
import type { Sign } from './signs.ts';

export interface LiveFacts {
  process: ProcessEntry;
  ageMs: number;
  report: SelfReport;
  health: Health | undefined;
  signs: Sign[];
  /** Young, and not yet seen to answer: a failed check may only mean that it is still starting. */
  inStartGrace: boolean;
}

export interface Facts {
  agent: string;
  place: string;
  whenAbsent: GatewayProgram['whenAbsent'];
  claims: Claims;
  isDiskFull: boolean;
  live: LiveFacts | undefined;
  /** The first claim that the process table refutes. */
  refuted: { claim: PidClaim; verdict: Exclude<Verdict, 'gateway'> } | undefined;
  unit: UnitStatus | undefined;
  /** A repair has stopped it and not yet got it up again, so its files say "stopped" though nobody wants that. */
  repair: 'under_way' | 'failed' | undefined;
}

export interface Assessment {
  state: GatewayState;
  /** Up but not ready yet, or on its way down: to be left alone. */
  inTransition: boolean;
  responsive: boolean | null;
  findings: Finding[];
}

const finding = (severity: Finding['severity'], code: string, message: string, nextStep?: string): Finding => ({
  code,
  severity,
  message,
  next_step: nextStep,
});

const restartStep = (agent: string): string => `cpr restart-gateway ${agent} --confirm`;

/** Turns what was observed into a state and findings. It believes the process table, not the files. */
export function assess(facts: Facts): Assessment & { isIncurable: boolean } {
  const assessment = facts.live ? assessLive(facts, facts.live) : assessDown(facts);
  const damaged = facts.claims.problems.map((problem) =>
    finding('warning', 'file_damaged', problem, 'The next start of the gateway writes it anew.'),
  );
  const causes = incurableFindings(facts, assessment.state);
  // Where a restart cannot help, it is not offered.
  const findings = assessment.findings.map((found) =>
    causes[0] && found.next_step === restartStep(facts.agent) ? { ...found, next_step: causes[0].next_step } : found,
  );
  return { ...assessment, isIncurable: causes.length > 0, findings: [...findings, ...causes, ...damaged] };
}

function incurableFindings({ claims, isDiskFull, place }: Facts, state: GatewayState): Finding[] {
  if (state !== 'dead' && state !== 'unresponsive') return [];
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

function assessLive({ agent }: Facts, live: LiveFacts): Assessment {
  const { process, report, health, signs, ageMs } = live;
  const deaf = (code: string, message: string): Assessment => ({
    state: 'unresponsive',
    inTransition: false,
    responsive: false,
    findings: [finding('critical', code, message, restartStep(agent))],
  });
  const passing = (code: string, message: string): Assessment => ({
    state: 'degraded',
    inTransition: true,
    responsive: null,
    findings: [finding('info', code, message, `cpr status ${agent}`)],
  });
  if (process.condition === 'frozen')
    return deaf('frozen', `Process ${process.pid} is frozen: a signal has stopped it.`);

  const deafSign = signs.flatMap((sign) => (sign.says === 'deaf' ? sign : []))[0];
  const failure = healthFailure(health) ?? deafSign;
  const age = formatDuration(ageMs);
  if (live.inStartGrace && (report.phase === 'starting' || health?.outcome === 'refused' || deafSign))
    return passing('starting', `The gateway started ${age} ago, and is not ready yet.`);
  if (report.phase === 'draining' && health?.outcome !== 'hung')
    return passing('draining', 'The gateway is finishing its work before it stops.');
  if (failure) return deaf(failure.code, `Process ${process.pid} is alive, but ${failure.message}.`);

  const faults = [
    ...(report.phase === 'starting' ? [neverReady(agent, age)] : platformFindings(agent, report)),
    ...signs.flatMap((sign) =>
      sign.says === 'ailing' ? finding('warning', sign.code, sign.message, sign.nextStep ?? restartStep(agent)) : [],
    ),
  ];
  const isHeard = health !== undefined || signs.some(({ says }) => says === 'alive');
  return {
    state: faults.length > 0 ? 'degraded' : 'running',
    inTransition: false,
    responsive: isHeard ? true : null,
    findings: [...faults, ...healthNotes(health, isHeard)],
  };
}

function neverReady(agent: string, age: string): Finding {
  return finding(
    'warning',
    'never_ready',
    `The gateway started ${age} ago, and has not reported that it runs.`,
    `cpr logs ${agent}`,
  );
}

function healthFailure(health: Health | undefined): { code: string; message: string } | undefined {
  if (health?.outcome === 'hung')
    return {
      code: 'health_timeout',
      message: `its health endpoint gave no answer in ${formatDuration(health.afterMs)}`,
    };
  if (health?.outcome === 'refused')
    return { code: 'health_refused', message: `its health endpoint cannot be reached (${health.reason})` };
  if (health && health.status >= 500)
    return { code: 'health_failing', message: `its health endpoint answers with status ${health.status}` };
  return undefined;
}

function healthNotes(health: Health | undefined, isHeard: boolean): Finding[] {
  if (!isHeard) {
    const nextStep = 'Set gateway.health_url, probe or heartbeat_file in the config.';
    return [
      finding(
        'info',
        'responsiveness_unknown',
        'The process is alive. Without a health signal, its responsiveness is unknown.',
        nextStep,
      ),
    ];
  }
  if (health?.outcome !== 'answered' || health.status < 400) return [];
  return [
    finding(
      'warning',
      'health_url_wrong',
      `The health endpoint answers, but with status ${health.status}.`,
      'Check gateway.health_url.',
    ),
  ];
}

function platformFindings(agent: string, { platforms }: SelfReport): Finding[] {
  return Object.entries(platforms).flatMap(([name, { state, error }]) => {
    if (state === 'connected') return [];
    const nextStep = `cpr logs ${agent}`;
    if (state === 'not_loaded')
      return finding(
        'warning',
        'platform_not_loaded',
        `Platform ${name} is enabled but did not load: its library may be missing, or it was enabled after the start.`,
        nextStep,
      );
    return finding('warning', 'platform_down', `Platform ${name} is ${state}${error ? `: ${error}` : '.'}`, nextStep);
  });
}

function assessDown(facts: Facts): Assessment {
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
