import * as z from 'zod';
import { DURATION_RULE, parseDuration } from './duration.ts';

/** Reads a duration as milliseconds. */
export const durationSchema = z.string(`must be ${DURATION_RULE}`).transform((text, context) => {
  const ms = parseDuration(text);
  if (ms === undefined) context.addIssue({ code: 'custom', message: `must be ${DURATION_RULE}` });
  return ms ?? z.NEVER;
});
