import { durationSchema, isRecord, likelyMeant, nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';

// Every scalar arrives as the text that was typed, and the field decides what it means.
// So a password of 0123 keeps its zero, and ${VAR} works for numbers too.

/** Keys match whatever their letter case, and with - for _. */
export function normalKey(key: string): string {
  return key
    .trim()
    .replace(/(?<=[a-z])(?=[A-Z])|[- ]/g, '_')
    .toLowerCase();
}

/** A block of known keys. An empty key counts as absent. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  return z.preprocess(
    (value, context) => {
      if (!isRecord(value)) return value ?? {};
      const entries = new Map<string, unknown>();
      for (const [typed, child] of Object.entries(value)) {
        const key = normalKey(typed);
        // After an issue of any other code, zod would not check the rest of the block.
        const refuse = (message: string): void =>
          context.addIssue({ code: 'unrecognized_keys', keys: [typed], path: [typed], message, continue: true });
        if (entries.has(key)) refuse('is given twice. Keep one');
        else if (known.includes(key)) entries.set(key, child ?? undefined);
        else {
          const meant = likelyMeant(key, known);
          refuse(`is not a known key. ${meant ? `Did you mean ${meant}?` : `The keys here are ${known.join(', ')}`}`);
        }
      }
      return Object.fromEntries(entries);
    },
    z.object(shape, `must be a block of keys: ${known.join(', ')}`),
  );
}

/** One block of a file, whatever else the file holds. An empty block counts as given. */
export function oneBlock<Value>(key: string, schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  const pick = (file: unknown): unknown => {
    const found = isRecord(file) ? Object.entries(file).find(([typed]) => normalKey(typed) === key) : undefined;
    return found ? { [key]: found[1] ?? {} } : {};
  };
  return z.preprocess(pick, z.object({ [key]: schema.optional() })).transform((file) => file[key]);
}

/** Builds a seldom-used block only for a file that has it. With z.lazy alone, `optional` would build it anyway. */
export function deferred<Value>(build: () => z.ZodType<Value>): z.ZodType<Value> {
  return z.unknown().pipe(z.lazy(build));
}

/** A block whose keys are names that the user chooses. */
export function named<Value>(
  key: z.ZodType<string, string>,
  value: z.ZodType<Value>,
): z.ZodType<Record<string, Value>> {
  const record = z.record(key, value, {
    error: (issue) =>
      issue.code === 'invalid_key' ? issue.issues[0]?.message : 'must be a block of `name: value` lines',
  });
  return z.preprocess((typed, context) => {
    // zod would leave this one out without a word.
    if (isRecord(typed) && Object.hasOwn(typed, '__proto__'))
      context.addIssue({ code: 'custom', path: ['__proto__'], message: 'cannot be a name. Choose another' });
    return typed;
  }, record);
}

/** A block, or one value that stands for its `key`. */
export function shortFor<Value>(key: string, block: z.ZodType<Value>): z.ZodType<Value> {
  return z.preprocess((typed) => (typeof typed === 'string' ? { [key]: typed } : typed), block);
}

/** A list, which may also be written as one value or as `a, b`. */
export function list<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  const split = (value: unknown): unknown =>
    typeof value === 'string' ? value.split(',').flatMap((part) => part.trim() || []) : (value ?? []);
  return z.preprocess(split, z.array(item, 'must be a list, such as [a, b]'));
}

export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return z.string(`must be one of ${words.join(', ')}`).transform((typed, context) => {
    const word = words.find((candidate) => normalKey(candidate) === normalKey(typed));
    if (word) return word;
    const meant = likelyMeant(typed, words);
    context.addIssue({
      code: 'custom',
      message: meant ? `has a value that is not known. Did you mean ${meant}?` : `must be one of ${words.join(', ')}`,
    });
    return z.NEVER;
  });
}

export const text: z.ZodType<string, string> = z
  .string('must be one value, not a list or a block')
  .min(1, 'must not be empty');

/** The keys with which a block logs in to NATS. */
export const login = {
  sender: text.pipe(nameSchema).optional(),
  creds: text.optional(),
  nkey: text.optional(),
  user: text.optional(),
  password: text.optional(),
  token: text.optional(),
};

export const yesOrNo: z.ZodType<boolean> = z.stringbool({ error: 'must be true or false' });

export function wholeNumber(least: number, most: number): z.ZodType<number> {
  const rule = `must be a whole number from ${least} to ${most}`;
  return z
    .string(rule)
    .refine((typed) => /^\s*\d+\s*$/.test(typed) && Number(typed) >= least && Number(typed) <= most, rule)
    .transform(Number);
}

export function duration(leastMs: number = 0): z.ZodType<number> {
  return durationSchema.refine((ms) => ms >= leastMs, `must be at least ${leastMs}ms`);
}

export const httpUrl: z.ZodType<string> = text.refine(
  (typed) => /^https?:\/\//i.test(typed) && URL.canParse(typed),
  'must be a URL that starts with http:// or https://',
);

export const commandLine: z.ZodType<string | string[]> = z.union(
  [text, z.array(z.string()).min(1)],
  'must be a shell command, or a list of a program and its arguments',
);
