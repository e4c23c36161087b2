import { userInfo } from 'node:os';
import { findSystemProgram, run, systemctl, type RunResult, type Unit } from '@agent-cpr/proc';

export type UnitVerb = 'stop' | 'start' | 'reset-failed' | 'kill';
export type UnitControl = (verb: UnitVerb, timeoutMs?: number) => Promise<RunResult>;

const QUICK_MS = 10_000;

const argumentsFor = (verb: UnitVerb, unit: Unit): string[] =>
  verb === 'kill' ? [verb, '--signal=KILL', unit.name] : [verb, unit.name];
const systemctlPath = (): string => findSystemProgram('systemctl') ?? '/usr/bin/systemctl';

/** A way to stop and start the unit: directly, through polkit or through sudo. Undefined when this user has none. */
export async function controlOf(unit: Unit): Promise<UnitControl | undefined> {
  const direct: UnitControl = (verb, timeoutMs) => systemctl(unit.scope, argumentsFor(verb, unit), timeoutMs);
  // reset-failed needs the same right as stop, and harms nothing.
  if (unit.scope === 'user' || process.getuid?.() === 0 || (await direct('reset-failed')).ok) return direct;

  const sudo = (flags: string[], verb: UnitVerb, timeoutMs: number = QUICK_MS): Promise<RunResult> =>
    run('sudo', ['-n', ...flags, systemctlPath(), ...argumentsFor(verb, unit)], { timeoutMs });
  const isAllowed = (await sudo(['-l'], 'stop')).ok && (await sudo(['-l'], 'start')).ok;
  return isAllowed ? (verb, timeoutMs) => sudo([], verb, timeoutMs) : undefined;
}

export function sudoersLine(unit: Unit): string {
  const commands = (['stop', 'start', 'reset-failed'] as const).map(
    (verb) => `${systemctlPath()} ${verb} ${unit.name}`,
  );
  return `${userInfo().username} ALL=(root) NOPASSWD: ${commands.join(', ')}`;
}
