import type { ChildProcess } from 'node:child_process';
import { statIfPresent } from '@agent-cpr/files';
import {
  isAlive,
  isSameProcess,
  killTree,
  pollUntil,
  readProcess,
  startDetached,
  waitForExit,
  type ProcessId,
  type UnitStatus,
} from '@agent-cpr/proc';
import { formatDuration, MeshError, messageOf } from '@agent-cpr/protocol';
import type { Gateway } from './gateway.ts';
import { markLogs, readLogsSince } from './logs.ts';
import type { Observation } from './observer.ts';
import { openOutput } from './output-file.ts';
import { controlOf } from './unit-control.ts';

export interface StartRequest {
  agent: string;
  /** The process that the new one must not be. */
  old: ProcessId | undefined;
  /** A start command that is under way already, from before this daemon was interrupted. */
  launched: ProcessId | undefined;
  onLaunched(process: ProcessId): Promise<unknown>;
}

export interface Started {
  pid: number;
  warnings: string[];
}

/** What was done to start the gateway. */
interface Attempt {
  /** Why no gateway will come of it, once that is certain. */
  failure(seen: Observation): string | undefined;
  process?: ProcessId;
  warning?: string;
}

/** Starts the gateway unless it is up, and returns once a new process is healthy and has stayed so. */
export async function startGateway(gateway: Gateway, request: StartRequest): Promise<Started> {
  const marks = await markLogs(gateway);
  const before = await gateway.observer.observe({ probes: false });
  try {
    const isUnderWay = before.live !== undefined || (request.launched !== undefined && isAlive(request.launched));
    const attempt: Attempt = isUnderWay
      ? { failure: () => undefined }
      : await (before.unit ? startUnit(before.unit, gateway) : launch(gateway, request));
    const process = await awaitReady(gateway, attempt, request.old, before.unit ? 150 : 20);
    const { findings } = await awaitStable(gateway, process);
    const warnings = findings.filter(({ severity }) => severity === 'warning').map(({ message }) => message);
    return { pid: process.pid, warnings: attempt.warning ? [attempt.warning, ...warnings] : warnings };
  } catch (error) {
    throw new MeshError('failed', `The gateway did not come back: ${messageOf(error)}`, {
      nextStep: `Read the log, and see: cpr status ${request.agent}`,
      log: await readLogsSince(gateway, before.unit, marks),
    });
  }
}

async function startUnit(unit: UnitStatus, { settings }: Gateway): Promise<Attempt> {
  const control = await controlOf(unit);
  // Without the right to start it, systemd's own restart is awaited.
  if (!control)
    return { failure: (seen) => (seen.unit?.activeState === 'failed' ? `${unit.name} failed.` : undefined) };
  // After too many starts, systemd refuses another until this is run.
  await control('reset-failed');
  const start = await control('start', settings.startTimeoutMs);
  if (!start.ok) throw new Error(start.timedOut ? `${unit.name} did not finish starting.` : start.stderr);
  return {
    failure: (seen) =>
      seen.unit?.activeState === 'active' ? undefined : `${unit.name} exited (${seen.unit?.result ?? 'unknown'}).`,
  };
}

async function launch({ program, observer, outputFile, folder }: Gateway, request: StartRequest): Promise<Attempt> {
  const { env, cwd: lastCwd } = observer.surroundings;
  const plan = await program.planLaunch(env);
  if (!('command' in plan)) throw new Error(plan.message);
  await program.clearLeftovers();
  const cwd = plan.cwd ?? (lastCwd && (await statIfPresent(lastCwd)) ? lastCwd : folder);
  const output = await openOutput(outputFile);
  const sink = output?.fd ?? 'ignore';
  const { child, trappedIn } = await startDetached(plan.command, {
    env: plan.env,
    cwd,
    stdio: ['ignore', sink, sink],
  }).finally(() => output?.close());
  child.unref();
  const process = readProcess(child.pid ?? 0);
  if (process) await request.onLaunched(process);
  return {
    process,
    failure: () => describeExit(child, plan.forks),
    warning: trappedIn && `The gateway runs inside ${trappedIn}, and will stop with it. Give it a unit of its own.`,
  };
}

function describeExit({ exitCode, signalCode }: ChildProcess, forks: boolean): string | undefined {
  if (signalCode) return `its start command was ended by ${signalCode}.`;
  return exitCode === null || (exitCode === 0 && forks)
    ? undefined
    : `its start command exited with status ${exitCode}.`;
}

const isReady = ({ state, inTransition, live }: Observation): boolean =>
  (state === 'running' || state === 'degraded') && !inTransition && live?.report.phase === 'running';

async function awaitReady(
  { observer, settings }: Gateway,
  attempt: Attempt,
  old: ProcessId | undefined,
  everyMs: number,
): Promise<ProcessId> {
  const last: { process?: ProcessId; finding?: string } = {};
  const ready = await pollUntil(
    async () => {
      const seen = await observer.observe({ routine: true });
      const process = isSameProcess(seen.live?.process, old) ? undefined : seen.live?.process;
      if (!process) {
        const failure = attempt.failure(seen) ?? (last.process && `process ${last.process.pid} exited while starting.`);
        if (failure) throw new Error(failure);
        return undefined;
      }
      Object.assign(last, { process, finding: seen.findings[0]?.message });
      return isReady(seen) && process;
    },
    settings.startTimeoutMs,
    everyMs,
  );
  if (ready) return ready;
  // A program that never named itself cannot be found later, and each retry would add another.
  if (!last.process && attempt.process) await killTree(attempt.process);
  const reason = last.finding ?? 'No process named itself in the pid file.';
  throw new Error(
    `it was not ready within ${formatDuration(settings.startTimeoutMs)} (gateway.start_timeout). ${reason}`,
  );
}

async function awaitStable({ observer, settings }: Gateway, process: ProcessId): Promise<Observation> {
  const hasExited = await waitForExit(process, settings.stableForMs);
  const seen = await observer.observe({ routine: true });
  if (hasExited || !isSameProcess(seen.live?.process, process))
    throw new Error(`process ${process.pid} came up, then exited.`);
  if (!isReady(seen)) throw new Error(`it came up, but did not stay healthy. ${seen.findings[0]?.message ?? ''}`);
  return seen;
}
