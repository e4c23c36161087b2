import { fields } from '@agent-cpr/config';
import { AGENT_NAMES, DURATION_RULE, isRecord, nameSchema, parseDuration } from '@agent-cpr/protocol';
import * as z from 'zod';
import { lengthMsOf } from '../schedule/phrases.ts';

export interface CommonFields extends Record<'name' | 'length' | 'variable', z.ZodType<string, string>> {
  word: z.ZodString;
  dollars: z.ZodType<number>;
  agent: z.ZodType;
}

/** The kinds of value that both a job and its team have, as they are typed. */
export function commonFields(): CommonFields {
  const word = z.string('must be given, as one value').trim().min(1, 'must not be empty');
  const [agentName, agentCommand] = [fields.oneOf(AGENT_NAMES), fields.section({ command: fields.text })];
  return {
    word,
    name: word.pipe(nameSchema),
    length: word.transform(durationOf).refine((typed) => !!parseDuration(typed), `must be ${DURATION_RULE}`),
    variable: z.string().regex(/^[A-Za-z_]\w*$/, 'must be a name of letters, digits and _'),
    dollars: word
      .regex(/^\$?(\d*\.)?\d+(e-\d+)?$/, 'must be a number of dollars, such as 5 or 0.25')
      .transform((typed) => Number(typed.replace('$', ''))),
    agent: z.unknown().transform((typed, context) => {
      const { data, error } = (isRecord(typed) ? agentCommand : agentName).safeParse(typed);
      for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
      return data;
    }),
  };
}

/** "10 minutes" and "1h30m" are stored in the one-unit form that every service reads. */
function durationOf(typed: string): string {
  const ms = parseDuration(typed) === undefined ? lengthMsOf(typed.toLowerCase()) : undefined;
  if (ms === undefined) return typed;
  return ms % 60_000 === 0 ? `${ms / 60_000}m` : `${ms / 1000}s`;
}
