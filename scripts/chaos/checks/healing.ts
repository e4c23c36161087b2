import type { Evidence } from '../evidence.ts';
import { HOSTS, type HostName } from '../schedule.ts';
import { RESTART_BUDGET } from '../settings.ts';
import { fillsDisk, overlaps, stops, timeOf, type Check } from './check.ts';

/** A restart counts from before the old process is stopped, and is seen here when the new one starts. */
const RESTART_TAKES_MS = 10_000;
/** How long a daemon that is left alone may take to restart a gateway, or to raise an alert. */
const ACT_WITHIN_MS = 30_000;

const timesOn = (host: HostName, records: { host: HostName; atMs: number }[]): number[] =>
  records.filter((record) => record.host === host).map(({ atMs }) => atMs);

export const restartsWithinBudget: Check = ({ faults, truth }) => {
  const violations = HOSTS.flatMap((host) => {
    const restarts = timesOn(host, truth.gatewayStarts).slice(1);
    return restarts.flatMap((atMs, index) => {
      const oneTooManyMs = restarts[index + RESTART_BUDGET.restarts] ?? Infinity;
      // A daemon that was stopped in a restart finishes it later, and it still counts from its beginning.
      const heldUpMs = faults
        .filter((fault) => stops(fault, host, 'daemon') && overlaps(fault, atMs - RESTART_TAKES_MS, atMs))
        .reduce((sum, fault) => sum + fault.lastsMs + RESTART_TAKES_MS, 0);
      return oneTooManyMs - atMs + heldUpMs + RESTART_TAKES_MS < RESTART_BUDGET.perMs
        ? [`${host}'s gateway was restarted too often from ${timeOf(atMs)} to ${timeOf(oneTooManyMs)}.`]
        : [];
    });
  });
  return { checked: truth.gatewayStarts.length, unit: 'starts of gateways', violations };
};

export const noHealthyRestart: Check = ({ faults, truth }) => {
  const violations = HOSTS.flatMap((host) => {
    const blows = timesOn(host, truth.gatewayBlows);
    return timesOn(host, truth.gatewayStarts).flatMap((atMs, index, starts) => {
      const bornMs = starts[index - 1];
      if (bornMs === undefined || blows.some((blowMs) => bornMs <= blowMs && blowMs <= atMs)) return [];
      // A gateway cannot start on a full disk.
      if (faults.some((fault) => fillsDisk(fault, host) && overlaps(fault, bornMs, bornMs + RESTART_TAKES_MS)))
        return [];
      return [`${host}'s gateway was restarted at ${timeOf(atMs)}, though nothing had harmed it.`];
    });
  });
  return { checked: truth.gatewayStarts.length, unit: 'starts of gateways', violations };
};

export const healedOrAlerted: Check = (evidence) => {
  const { faults, truth } = evidence;
  const ignored = truth.gatewayBlows.filter(({ host, atMs }) => {
    let dueMs = atMs + ACT_WITHIN_MS;
    for (const fault of faults)
      if (stops(fault, host, 'daemon') && overlaps(fault, atMs, dueMs))
        dueMs = Math.max(dueMs, fault.untilMs + ACT_WITHIN_MS);
    const isRestarted = timesOn(host, truth.gatewayStarts).some((startMs) => atMs <= startMs && startMs <= dueMs);
    return !isRestarted && !hasOpenIncident(evidence, host, atMs, dueMs);
  });
  const crashes = truth.crashes.filter(
    ({ host, service, atMs }) =>
      !faults.some((fault) => fillsDisk(fault, host) && overlaps(fault, atMs - 2000, atMs)) &&
      !(service === 'nats' && isRestartAnnounced(evidence, host, atMs)),
  );
  return {
    checked: faults.length,
    unit: 'faults',
    violations: [
      ...ignored.map(({ host, atMs }) => `${host}'s gateway was hit at ${timeOf(atMs)}: no restart, and no alert.`),
      ...crashes.map(({ host, service, atMs }) => `${host}'s ${service} ended by itself at ${timeOf(atMs)}.`),
      ...truth.unhealed,
    ],
  };
};

/** Whether the owner has had an alert about this gateway that was raised by `dueMs`, and not cleared before the blow. */
function hasOpenIncident({ truth }: Evidence, host: HostName, blowMs: number, dueMs: number): boolean {
  const notices = truth.notices.filter(({ agent, subject }) => agent === host && subject === 'gateway');
  const cleared = notices.filter(({ stage, at }) => stage === 'cleared' && Date.parse(at) < blowMs);
  return notices.some(
    ({ incident, stage, at }) =>
      stage !== 'cleared' && Date.parse(at) <= dueMs && !cleared.some((one) => one.incident === incident),
  );
}

/** An orchestrator ends its host's server when that is stuck, and says so once until it is well again. */
function isRestartAnnounced({ truth }: Evidence, host: HostName, atMs: number): boolean {
  const news = truth.notices.filter(({ title, at }) => title.includes(`server on ${host}`) && Date.parse(at) <= atMs);
  const sinceWell = news.slice(news.findLastIndex(({ title }) => title.endsWith('works again')) + 1);
  return sinceWell.some(({ title }) => title.endsWith('is being restarted'));
}
