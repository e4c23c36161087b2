import { AGENT_NAMES, DURATION_RULE, parseDuration } from '@agent-cpr/protocol';
import * as z from 'zod';

const SUMMAND_MAX = 1e12;

/** A number that is added to stored totals. One beyond all reason is cut, since JSON cannot hold an infinite sum. */
export const summand = z.number().overwrite((value) => Math.max(-SUMMAND_MAX, Math.min(value, SUMMAND_MAX)));
export const word = z.string().min(1).max(200);
export const path = z.string().min(1).max(4096);
export const words = z.array(word).max(50);
export const duration = z.string().refine((text) => (parseDuration(text) ?? 0) > 0, `must be ${DURATION_RULE}`);
export const variableName = z.string().regex(/^[A-Za-z_]\w*$/);
export const agent = z.union([z.enum(AGENT_NAMES), z.object({ command: z.string().min(1) })]);
