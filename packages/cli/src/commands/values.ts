import { DURATION_RULE, parseDuration } from '@agent-cpr/protocol';
import { InvalidArgumentError } from 'commander';

export function parseCount(text: string, most: number = 10_000): number {
  if (!/^\d+$/.test(text) || Number(text) < 1 || Number(text) > most)
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  return Number(text);
}

/** In milliseconds. Zero is allowed. */
export function parseSpan(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError(`It must be ${DURATION_RULE}.`);
  return ms;
}

export function parsePort(text: string): number {
  const port = Number(text);
  if (!/^\d+$/.test(text) || port < 1 || port > 65_535) throw new InvalidArgumentError('A port is from 1 to 65535.');
  return port;
}
