import type { Evidence, Injected } from '../evidence.ts';
import type { HostName, ServiceName } from '../schedule.ts';

export interface Finding {
  /** How many things were held to the guarantee, and what they are. A check of nothing fails. */
  checked: number;
  unit: string;
  violations: string[];
}

export type Check = (evidence: Evidence) => Finding;

export const timeOf = (atMs: number): string => new Date(atMs).toISOString();

export const overlaps = (fault: Injected, fromMs: number, untilMs: number): boolean =>
  fault.fromMs <= untilMs && fault.untilMs >= fromMs;

export const kills = (fault: Injected, host: HostName, service: ServiceName): boolean =>
  fault.host === host && (fault.kind === 'crash-host' || (fault.kind === 'kill' && fault.service === service));

export const stops = (fault: Injected, host: HostName, service: ServiceName): boolean =>
  kills(fault, host, service) || (fault.host === host && fault.service === service);

export const fillsDisk = (fault: Injected, host: HostName): boolean =>
  fault.host === host && fault.kind === 'fill-disk';

export function repeatsOf(keys: readonly string[]): string[] {
  const seen = new Set<string>();
  return keys.filter((key) => seen.has(key) || !seen.add(key));
}
