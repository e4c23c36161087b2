import { deferred, duration, section, wholeNumber } from './fields.ts';
import type * as z from 'zod';

const WEEK_MS = 7 * 86_400_000;

/** What the orchestrator allows of peer messages. */
export const messagesSchema = deferred(() =>
  section({
    expire_after: duration(100)
      .refine((ms) => ms <= WEEK_MS, 'must be at most 7d')
      .optional(),
    /** From one sender to one receiver. */
    per_minute: wholeNumber(1, 1_000_000).optional(),
    /** From one caller of a bridge's endpoint. */
    per_day: wholeNumber(1, 1_000_000).optional(),
    hops: wholeNumber(1, 100).optional(),
    turns: wholeNumber(1, 1000).optional(),
  }),
);
export type MessageSettings = z.output<typeof messagesSchema>;
