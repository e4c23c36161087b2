import { formatDuration, type Finding } from '@agent-cpr/protocol';
import type { Assessment, Facts, LiveFacts } from './facts.ts';
import { finding, restartStep } from './findings.ts';
import type { Health } from './health.ts';
import type { SelfReport } from './program.ts';

/** A process lives: does it work? */
export function assessLive({ agent }: Facts, live: LiveFacts): Assessment {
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
