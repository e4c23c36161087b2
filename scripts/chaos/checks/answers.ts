import type { Evidence, Injected, Told } from '../evidence.ts';
import { HOSTS, type HostName } from '../schedule.ts';
import { PING_WAIT_MS } from '../settings.ts';
import { overlaps, stops, timeOf, type Check } from './check.ts';

/** After a fault, a process has this long to start and log in. */
const SETTLE_MS = 8000;
/** After this long, a daemon must have left a server that it cannot reach for one that it can. */
const MOVE_WITHIN_MS = 25_000;
/** How long a server may take to stop, and to be started again. */
const RESTART_MS = 5000;

type Ping = Told['pings'][number];

function blocks(fault: Injected, agent: HostName, server: HostName): boolean {
  if (stops(fault, agent, 'daemon') || stops(fault, server, 'nats')) return true;
  const ends = [fault.host, fault.other];
  if (fault.kind === 'cut-link') return agent !== server && ends.includes(agent) && ends.includes(server);
  if (fault.kind === 'isolate') return agent !== server && (fault.host === agent || fault.host === server);
  const isOnCable = fault.kind === 'unplug' || fault.kind === 'drop-packets';
  return isOnCable && (fault.host === agent || fault.host === server);
}

/** TCP waits twice as long after each loss, so a connection may stay silent for as long again as the outage. */
const settleMsOf = (fault: Injected): number => SETTLE_MS + (fault.service ? 0 : Math.min(fault.lastsMs, 15_000));

function isClear({ faults }: Evidence, { agent, atMs }: Ping, server: HostName, sinceMs: number = atMs): boolean {
  return !faults.some(
    (fault) => blocks(fault, agent, server) && overlaps(fault, sinceMs - settleMsOf(fault), atMs + PING_WAIT_MS),
  );
}

function serverOf({ truth }: Evidence, { agent, atMs }: Ping): HostName | undefined {
  return truth.links.findLast((link) => link.host === agent && link.atMs < atMs - 1000)?.server;
}

/** Whether fewer than two servers were running and connected to the others. */
function lacksQuorum({ faults }: Evidence, { atMs }: Ping): boolean {
  const now = faults.filter((fault) => overlaps(fault, atMs, atMs));
  const isOut = (host: HostName): boolean =>
    now.some(
      (fault) => stops(fault, host, 'nats') || (fault.host === host && ['isolate', 'unplug'].includes(fault.kind)),
    );
  return HOSTS.filter(isOut).length >= 2;
}

/** A server that its keeper ended was as much out of reach as one that was killed. */
function withServerRestarts(evidence: Evidence): Evidence {
  const restarts = evidence.truth.crashes
    .filter(({ service }) => service === 'nats')
    .map(({ host, atMs }): Injected => {
      const span = { fromMs: atMs - RESTART_MS, untilMs: atMs + RESTART_MS, atMs, lastsMs: 2 * RESTART_MS };
      return { kind: 'kill', service: 'nats', host, ...span };
    });
  return { ...evidence, faults: [...evidence.faults, ...restarts] };
}

export const recoveryAnswers: Check = (given) => {
  const evidence = withServerRestarts(given);
  const { pings } = evidence.told;
  const owed = pings.filter((ping) => serverOf(evidence, ping) === ping.server && isClear(evidence, ping, ping.server));
  const stranded = pings.filter((ping) => {
    const [own, sinceMs] = [serverOf(evidence, ping), ping.atMs - MOVE_WITHIN_MS];
    const isGone = (fault: Injected): boolean =>
      own !== undefined && stops(fault, own, 'nats') && fault.fromMs < sinceMs && fault.untilMs > ping.atMs;
    const isLongLinked = serverOf(evidence, { ...ping, atMs: sinceMs }) === own;
    return isLongLinked && evidence.faults.some(isGone) && isClear(evidence, ping, ping.server, sinceMs);
  });
  const failed = [...owed, ...stranded].filter(({ isAnswered }) => !isAnswered);
  const withoutQuorum = owed.filter((ping) => lacksQuorum(evidence, ping)).length;
  return {
    checked: withoutQuorum,
    unit: `pings without a quorum, of ${owed.length}`,
    violations: failed.map(
      ({ agent, server, atMs, error = '' }) => `${agent}, through ${server} at ${timeOf(atMs)}: ${error}`,
    ),
  };
};
