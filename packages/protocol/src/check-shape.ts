import * as z from 'zod';

/** Up to this many values, every fault is found. */
const VALUES_CHECKED_WHOLE = 10_000;

/**
 * `safeParse` for input that may be large. zod keeps an object for each fault, and a megabyte of `{},` holds
 * millions of them, so a large input is checked only up to the first fault of each list and block.
 */
export function checkShape<Value>(schema: z.ZodType<Value>, input: unknown): z.ZodSafeParseResult<Value> {
  const context: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: isLarge(input) };
  try {
    return schema.safeParse(input, context);
  } catch (error) {
    // zod spreads a block's faults into a call, which overflows the stack.
    if (error instanceof RangeError && context.abortEarly)
      return z.never('has too many faults to list').safeParse(input);
    throw error;
  }
}

function isLarge(input: unknown): boolean {
  const seen = [input];
  for (const value of seen) {
    const children: unknown[] = typeof value === 'object' && value !== null ? Object.values(value) : [];
    if (seen.length + children.length > VALUES_CHECKED_WHOLE) return true;
    seen.push(...children);
  }
  return false;
}
