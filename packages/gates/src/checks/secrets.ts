import { REDACTED, secretsInText } from '@agent-cpr/redact';
import { secretJudge } from '@agent-cpr/teams';
import { faultsByLine } from './readings.ts';
import type { Fault } from './refusal.ts';

/** A name at the end of one table cell must not make the next cell its value. */
const cellsOf = (line: string): string[] => line.replaceAll('`', '').split(' | ');
/** What stands in for a secret: the redactor's mark, which may be cut short, stars, or a word in angle brackets. */
const isStandIn = (found: string): boolean =>
  REDACTED.startsWith(found) || found.includes(REDACTED.slice(0, -1)) || /^(\*+|<[A-Za-z_-]+>?|\|)$/.test(found);

/** The lines that hold a recognisable secret, or one of those that are `held`. */
export function secretFaults(text: string, held: readonly string[]): Fault[] {
  const isSecretInSource = secretJudge(held);
  const isSecretInLog = (line: string): boolean => !cellsOf(line).flatMap(secretsInText).every(isStandIn);
  return faultsByLine(text, (line) =>
    isSecretInSource(line) || isSecretInLog(line) ? 'holds what looks like a secret' : undefined,
  );
}
