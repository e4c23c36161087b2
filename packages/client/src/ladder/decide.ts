import type { Finding } from '@agent-cpr/protocol';
import { findCulprit } from './culprit.ts';
import { ending, leftAlone, needsConfirm, needsPerson, stillDown, unreachable, unreadable, well } from './endings.ts';
import type { Knowledge, Move, Repair, Sighting } from './types.ts';

/** systemd's own restart is due within seconds. Longer than this is a crash loop. */
const MANAGER_WAIT_MS = 30_000;
const INCURABLE = ['disk_full', 'token_revoked'];

const finding = ({ findings }: Sighting, ...codes: string[]): Finding | undefined =>
  findings.find(({ code }) => codes.includes(code));

/** What an operator would do next. */
export function decide(known: Knowledge): Move {
  const { seen, routes, isReached } = known;
  if (routes.length === 0) return unreachable(known);
  if (!isReached) return { do: 'ping' };
  if (!seen) return { do: 'status' };
  if ('refusal' in seen)
    return needsPerson(known, `Its status cannot be read. ${seen.refusal.message}`, seen.refusal.next_step);
  const move = standBack(known, seen) ?? removeNamed(known) ?? treat(known, seen);
  const isRepair = move.do === 'restart-gateway' || move.do === 'kill-session';
  return isRepair && !known.confirm ? needsConfirm(known, seen, move) : move;
}

/** The reasons to touch nothing now. */
function standBack(known: Knowledge, seen: Sighting): Move | undefined {
  const { agent, waitedMs, waitMaxMs } = known;
  const again = `cpr status ${agent}`;
  const repair = finding(seen, 'repair_under_way');
  const passing = finding(seen, 'starting', 'draining');
  // A start that follows a repair is part of it.
  const awaited =
    repair ??
    (waitedMs > 0 ? passing : undefined) ??
    (waitedMs < MANAGER_WAIT_MS ? finding(seen, 'unit_restarting') : undefined);
  if (awaited)
    return waitedMs < waitMaxMs ? { do: 'wait', why: awaited.message } : leftAlone(known, awaited.message, again);
  if (passing) return leftAlone(known, passing.message, again);
  if (seen.heldUntil !== null && (seen.state !== 'running' || (known.namedSession !== undefined && !known.kill)))
    return leftAlone(known, `The gateway is on hold until ${seen.heldUntil}.`, `cpr release ${agent}`);
  if (seen.state === 'stopped')
    return leftAlone(
      known,
      'The gateway was stopped on purpose, or never started.',
      `To start it: \`cpr restart-gateway ${agent} --confirm\``,
    );
  const hopeless = finding(seen, ...INCURABLE);
  if (hopeless) return needsPerson(known, hopeless.message, hopeless.next_step);
  if (seen.state !== 'absent') return undefined;
  const absent = finding(seen, 'gateway_absent');
  return needsPerson(known, absent?.message ?? 'There is no gateway.', absent?.next_step);
}

/** kill-session restarts the gateway too, so a named session goes first. */
function removeNamed({ namedSession, kill }: Knowledge): Repair | undefined {
  if (namedSession === undefined || (kill && kill.outcome !== 'lost')) return undefined;
  return { do: 'kill-session', session: namedSession, why: 'it was named', evidence: [] };
}

function treat(known: Knowledge, seen: Sighting): Move {
  const { state } = seen;
  if (state === null) return unreadable(known);
  if (state === 'running') return well(known, seen);
  if (state !== 'dead' && state !== 'unresponsive') {
    const fault = seen.findings.find(({ severity }) => severity !== 'info');
    return needsPerson(
      known,
      `The gateway is up but ${state}, so it was not restarted. ${fault?.message ?? ''}`,
      fault?.next_step,
    );
  }
  const { restart, kill } = known;
  const isBudgetSpent = finding(seen, 'budget_spent') !== undefined;
  const changed = finding(seen, 'config_changed');
  const broken = seen.findings.find(({ code, blocks_restart }) => code.startsWith('config_') && blocks_restart);
  if (broken)
    return ending(known, 'needs_person', `${broken.message} ${changed?.message ?? ''}`, (changed ?? broken).next_step);
  // A lost request may be what spent the budget, and its id brings back its outcome.
  if (restart?.outcome === 'lost' || (!restart && !isBudgetSpent))
    return { do: 'restart-gateway', why: `the gateway is ${state}` };
  const mayBlame = (!kill || kill.outcome === 'lost') && !seen.isForeign && !finding(seen, 'model_failing');
  return (mayBlame && keepsFailing(known, seen) ? blameSession(known, seen) : undefined) ?? stillDown(known, seen);
}

/** A refusal says nothing about why the gateway is down. A start that failed comes with its log. */
function keepsFailing({ restart }: Knowledge, { state }: Sighting): boolean {
  if (restart?.outcome !== 'failed' || restart.error.code === 'limit_reached') return state === 'dead';
  return restart.error.log !== undefined;
}

function blameSession({ log, sessions, kill }: Knowledge, { isService }: Sighting): Move | undefined {
  if (!log) return { do: 'logs' };
  if (isService) return undefined;
  if (!sessions) return { do: 'sessions' };
  const culprit = findCulprit(log, sessions);
  if (!culprit || (kill && kill.session !== culprit.session)) return undefined;
  return {
    do: 'kill-session',
    why: 'the gateway keeps failing, and its last error names this session alone',
    ...culprit,
  };
}
