import type { Finding } from '@agent-cpr/protocol';
import type { Globals } from './globals.ts';
import { nextStepLines } from './output.ts';
import { clean, indent, labelled, roomOn, type Style } from './style.ts';

/** The worst first. */
export const SEVERITY_COLOUR: Record<Finding['severity'], keyof Style> = {
  critical: 'red',
  warning: 'yellow',
  info: 'dim',
};

export function findingLines(findings: readonly Finding[], globals: Globals, style: Style): string[] {
  const rank = ({ severity }: Finding): number => Object.keys(SEVERITY_COLOUR).indexOf(severity);
  const worstFirst = findings.toSorted((a, b) => rank(a) - rank(b));
  return worstFirst.flatMap(({ severity, message, next_step }) => [
    ...labelled(`${style[SEVERITY_COLOUR[severity]](`${severity}:`)} `, clean(message), roomOn(process.stdout)),
    ...indent(nextStepLines(next_step, globals, style, roomOn(process.stdout, 2))),
  ]);
}
