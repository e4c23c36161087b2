import * as z from 'zod';
import { next, page, token, type CallDefinition } from './definition.ts';
import { haltSchema } from './views.ts';

const storedRecord = z.object({ subject: z.string().max(255), data: z.string() });

/** The calls that act on the whole mesh or store. */
export const adminCalls = {
  halt: {
    summary: 'Stop every run on every host, and start none until resume.',
    access: 'admin',
    params: z.object({ reason: z.string().max(200).optional() }),
    result: z.object({ halt: haltSchema, confirmed: z.array(z.string()), unconfirmed: z.array(z.string()) }),
  },
  unhalt: {
    summary: 'End a halt.',
    access: 'admin',
    params: z.object({}),
    result: z.object({ was_halted: z.boolean() }),
  },
  backup: {
    summary: 'Give a page of everything that is stored.',
    access: 'admin',
    params: z.object(page),
    result: z.object({ records: z.array(storedRecord), next }),
  },
  restore: {
    summary: 'Write pages of a backup, in order, to a store that has no jobs. They take effect with the last page.',
    access: 'admin',
    params: z.object({
      id: token.describe('The same for each page, and for a second try.'),
      records: z.array(storedRecord),
      last: z.boolean(),
    }),
    result: z.object({ written: z.number() }),
  },
} as const satisfies Record<string, CallDefinition>;
