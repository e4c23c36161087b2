import { callsModel, REASON_CHARS_MAX, timeoutMsOf, type Order } from '@agent-cpr/calls';
import { explain, MeshError, messageOf } from '@agent-cpr/protocol';
import type { Redactor } from '@agent-cpr/redact';
import { LOCAL_HALT_REASON, type Turns } from '@agent-cpr/runtime';
import { allTargets } from '../delivery/all.ts';
import { hasStarted } from '../memory.ts';
import { runSession } from '../team/run-session.ts';
import { workerFolder, type Worker } from '../worker.ts';
import { notStarted, stopped, WORKER_STOPPED, type Ending } from './ending.ts';
import { removeRunFolder } from './folder.ts';
import type { Capture } from './output.ts';
import { placeOf, type Place } from './place.ts';
import { runWithPrompt } from './prompt.ts';
import { runScriptAlone } from './script.ts';

export interface Claim {
  job: string;
  /** It also marks the run's processes. */
  token: string;
  /** Aborted with the reason in words. */
  stop: AbortController;
  /** What can be followed while it runs. */
  output: Capture;
  run?: string;
  startedAt?: string;
  redactor?: () => Promise<Redactor>;
}

/** What the runs of one worker share. A seat is one of `worker.concurrency`. */
export interface Floor {
  workdirs: Turns;
  leaveSeat(claim: Claim): void;
  awaitSeat(claim: Claim): Promise<void>;
  countRunning(change: number): void;
}

/** All that a script or an agent needs to be started. */
export interface Run extends Place {
  worker: Worker;
  claim: Claim;
  order: Order;
  /** On the monotonic clock. */
  deadlineMs: number;
  redactor: () => Promise<Redactor>;
}

/** Carries out one order. What it returns is safe to store. */
export async function attempt(worker: Worker, floor: Floor, claim: Claim, order: Order): Promise<Ending> {
  const ending = await inTurn(worker, floor, claim, order).catch((error: unknown) => {
    if (error instanceof MeshError) return notStarted(explain(error));
    throw error;
  });
  if (ending.reason !== undefined) {
    const redactor = (await claim.redactor?.()) ?? worker.service.redactor;
    ending.reason = redactor.text(ending.reason).slice(0, REASON_CHARS_MAX);
  }
  const { deliver, hermes_home } = order.spec;
  return deliver?.includes('all') ? { ...ending, all: await allTargets(worker, hermes_home) } : ending;
}

async function inTurn(worker: Worker, floor: Floor, claim: Claim, order: Order): Promise<Ending> {
  const { signal } = claim.stop;
  const place = await placeOf(worker.service, order);
  if (order.spec.workdir === undefined) return startOnce(worker, floor, claim, order, place);
  const mustWait = floor.workdirs.isTaken(place.cwd);
  const turn = floor.workdirs.take(place.cwd, signal);
  if (mustWait) floor.leaveSeat(claim);
  if (!(await turn)) return stopped(signal);
  try {
    if (mustWait) await floor.awaitSeat(claim);
    if (mustWait && worker.service.stopping.aborted) claim.stop.abort(WORKER_STOPPED);
    return await startOnce(worker, floor, claim, order, place);
  } finally {
    floor.workdirs.release(place.cwd);
  }
}

async function startOnce(worker: Worker, floor: Floor, claim: Claim, order: Order, place: Place): Promise<Ending> {
  const { journal, localHalt, service, homes } = worker;
  const { job, run: id, number, spec } = order;
  const { token, stop } = claim;
  if (hasStarted(journal.memory, order))
    return {
      outcome: 'lost',
      ran_before: true,
      reason:
        'This worker has started this run before, and the store has lost the record of that. It was not started again.',
    };
  const start = {
    run: id,
    number,
    attempt: order.attempt,
    at: new Date().toISOString(),
    runAs: place.runAs,
    callsModel: callsModel(spec),
    isTeam: spec.team && true,
    life: worker.life,
  };
  try {
    await journal.commit({ kind: 'start', token, job, start });
  } catch (error) {
    return notStarted(`The start cannot be recorded in ${workerFolder(service.config)}: ${messageOf(error)}`);
  }
  // Counted before the halt is looked for, so that `cpr halt --local` either sees this run or prevents it.
  floor.countRunning(1);
  try {
    if (localHalt.isOn) stop.abort(LOCAL_HALT_REASON);
    if (stop.signal.aborted) return stopped(stop.signal);
    const redactor = async (): Promise<Redactor> => (await homes.read(place.hermes.home)).redactor;
    claim.redactor = redactor;
    const run: Run = { ...place, worker, claim, order, redactor, deadlineMs: performance.now() + timeoutMsOf(spec) };
    if (spec.team) return await runSession(run, spec.team, floor);
    return await (callsModel(spec) ? runWithPrompt(run) : runScriptAlone(run));
  } finally {
    floor.countRunning(-1);
    if (order.context.length > 0) await removeRunFolder(token);
  }
}
