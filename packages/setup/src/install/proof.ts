import type { Config } from '@agent-cpr/config';
import { pollUntil } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { pingProblem } from '../ask.ts';
import { statusOf, type UnitPlace } from './manager.ts';

const ANSWER_TIMEOUT_MS = 30_000;

export interface Proof {
  pid: number | undefined;
  /** `ready` means that the daemon told systemd so, but that no server was there to carry a ping. */
  verified: 'ping' | 'ready';
}

export interface Patience {
  timeoutMs?: number;
  signal: AbortSignal;
}

export function requireUninterrupted(signal: AbortSignal): void {
  if (signal.aborted) throw new MeshError('failed', 'The install was interrupted.');
}

/** Asks about the unit's process until the answer is no error. It gives up at once when the unit ends. */
export async function awaitUnit<Seen>(
  place: UnitPlace,
  { timeoutMs = ANSWER_TIMEOUT_MS, signal }: Patience,
  look: (pid: number) => Promise<Seen | MeshError>,
): Promise<Seen> {
  let problem = new MeshError('failed', 'It did not become ready.');
  const ask = async (): Promise<{ seen: Seen } | undefined> => {
    requireUninterrupted(signal);
    const { activeState, subState, mainPid } = await statusOf(place);
    if (activeState === 'failed' || subState.includes('auto-restart'))
      throw new MeshError('failed', 'It ended at its start.');
    if (activeState !== 'active' || !mainPid) return undefined;
    const seen = await look(mainPid);
    if (!(seen instanceof MeshError)) return { seen };
    problem = seen;
    return undefined;
  };
  const answer = await pollUntil(ask, timeoutMs, 100);
  if (!answer) throw problem;
  return answer.seen;
}

export function awaitDaemon(place: UnitPlace, config: Config, mustAnswer: boolean, patience: Patience): Promise<Proof> {
  return awaitUnit<Proof>(place, patience, async (pid) => {
    const found = await pingProblem(config, pid);
    if (!found) return { pid, verified: 'ping' };
    if (found.code === 'no_server' && !mustAnswer) return { pid, verified: 'ready' };
    const problem = withRenaming(found, config);
    if (found.code === 'forbidden' || found.code === 'config') throw problem;
    return problem;
  });
}

/** The server lets a sender's key serve under no other name, and the daemon then only seems to be absent. */
function withRenaming(problem: MeshError, { name, nats, paths }: Config): MeshError {
  if (nats.sender === undefined || nats.sender === name || !['no_daemon', 'forbidden'].includes(problem.code))
    return problem;
  return new MeshError(problem.code, `${problem.message} Its login is that of ${nats.sender}, and not of ${name}.`, {
    nextStep: `Set name to ${nats.sender} in ${paths.configFile}, and run \`cpr install\` again.`,
  });
}
