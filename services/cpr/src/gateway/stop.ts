import {
  descendantsOf,
  KILL_WAIT_MS,
  killTree,
  pollUntil,
  serviceAround,
  showUnit,
  stopProcess,
  type ProcessId,
  type UnitStatus,
} from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { Gateway } from './gateway.ts';
import type { Observation } from './observer.ts';
import { controlOf, type UnitControl } from './unit-control.ts';

const isDown = (unit: UnitStatus | undefined): boolean =>
  unit?.activeState === 'inactive' || unit?.activeState === 'failed';

/** Lets the gateway drain within its grace, then kills it. Returns once it is seen gone, with whether it took SIGKILL. */
export async function stopGateway({ settings }: Gateway, { unit, live }: Observation): Promise<boolean> {
  const control = unit && !isDown(unit) ? await controlOf(unit) : undefined;
  const isInUnit = live && (await serviceAround(live.process.pid))?.name === unit?.name;
  const wasKilled =
    unit && control ? await stopUnit(unit, control, settings.stopGraceMs, isInUnit ? live.process : undefined) : false;
  if (!live) return wasKilled;
  // Without a unit, or for a process that runs beside it. Otherwise it is gone by now.
  // A wrapper script may die and leave the real program running. Hermes ends its own children, but for those meant to stay.
  const children = settings.kind === 'service' ? descendantsOf(live.process, process.pid) : [];
  const graceEndsMs = performance.now() + settings.stopGraceMs;
  const outcome = await stopProcess(live.process, settings.stopGraceMs);
  await Promise.all(children.map((child) => stopProcess(child, graceEndsMs - performance.now())));
  if (outcome !== 'survived') return wasKilled || outcome === 'killed';
  throw new MeshError(
    'failed',
    `Process ${live.process.pid} is still there after SIGKILL, so it is stuck in the kernel.`,
    {
      nextStep: 'Check the disks and network mounts that it uses. The host may need a reboot.',
    },
  );
}

async function stopUnit(
  unit: UnitStatus,
  control: UnitControl,
  graceMs: number,
  process: ProcessId | undefined,
): Promise<boolean> {
  // At the deadline only systemctl ends; the stop job goes on. It needs a moment to queue that job.
  const stop = await control('stop', Math.max(graceMs, 1000));
  if (stop.ok) return (await showUnit(unit))?.result === 'timeout';
  if (!stop.timedOut)
    throw new MeshError('failed', `systemctl could not stop ${unit.name}: ${stop.stderr}`, {
      nextStep: `systemctl --${unit.scope} status ${unit.name}`,
    });

  if (!(await control('kill')).ok && process) await killTree(process);
  // Asked again, in case the first request never reached the manager.
  await control('stop', KILL_WAIT_MS);
  if (await pollUntil(async () => isDown(await showUnit(unit)), KILL_WAIT_MS, 100)) return true;
  throw new MeshError('failed', `${unit.name} did not stop, even after SIGKILL.`, {
    nextStep: `systemctl --${unit.scope} status ${unit.name}`,
  });
}
