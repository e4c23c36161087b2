import { PUSH_MODES, type Team } from '@agent-cpr/calls';
import { fields } from '@agent-cpr/config';
import { isRecord } from '@agent-cpr/protocol';
import * as z from 'zod';
import { isBuiltInRole } from '../team/faults.ts';
import type { CommonFields } from './typed-fields.ts';
import { mapFields } from './values.ts';

/** A block in which a key left as "" counts as absent, and only the `required` keys must be there. */
function block(required: z.ZodRawShape, optional: z.ZodRawShape): z.ZodType<Record<string, unknown>> {
  return z.preprocess(
    (typed) => (isRecord(typed) ? mapFields(typed, (value) => (value === '' ? undefined : value)) : typed),
    fields.section({ ...required, ...z.object(optional).partial().shape }),
  );
}

export function typedTeam({ word, name, length, variable, dollars, agent }: CommonFields): z.ZodType {
  const { list, named, oneOf, text, wholeNumber } = fields;
  const model = { model: word, provider: word };
  const perProject = {
    target_commits: wholeNumber(1, 1000),
    push: oneOf(PUSH_MODES),
    branch: word,
  };
  const member = block({ agent }, { ...model, role: word.toLowerCase(), task: text, kit: text });
  const optional: Record<Exclude<keyof Team, 'projects' | 'members'>, z.ZodType> = {
    exclude: list(word),
    fallback: block({ agent }, { ...model, retry_after_ticks: wholeNumber(1, 10_000) }),
    models: block({}, { deny: list(word), at_most: named(word, wholeNumber(0, 1000)) }),
    credentials: list(variable),
    ...perProject,
    kit: text,
    max_usd: dollars.refine((usd) => usd > 0, 'must be more than 0'),
    max_sessions: wholeNumber(1, 100),
    last_look: length,
    max_silence: length,
    test_timeout: length,
    overrides: named(word, block({}, { setup: text, test: text, ...perProject })),
  };
  return block(
    {
      projects: z.string('must name the folder that holds the repositories, such as ~/projects'),
      members: named(name, member).transform(withRoles),
    },
    optional,
  );
}

/** A member named Builder is a builder. */
function withRoles(members: Record<string, Record<string, unknown>>): unknown {
  return Object.fromEntries(
    Object.entries(members).map(([name, member]) => {
      const role = name.toLowerCase();
      return [name, role !== name && isBuiltInRole(role) ? { ...member, role: member.role ?? role } : member];
    }),
  );
}
