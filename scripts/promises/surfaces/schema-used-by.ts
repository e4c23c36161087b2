import * as z from 'zod';

const KINDS = [z.ZodPreprocess, z.ZodObject, z.ZodDiscriminatedUnion];
const METHODS = ['parse', 'safeParse'] as const;

/**
 * The schema that a reader keeps to itself, found by stopping the reader at its first parse. zod binds these methods on
 * first use, so call this before the reader has run in this process.
 */
export async function schemaUsedBy(read: () => unknown): Promise<z.ZodType> {
  const seen: z.ZodType[] = [];
  function stop(this: z.ZodType): never {
    seen.push(this);
    throw new Error('Stopped at its schema.');
  }
  const restorers = KINDS.flatMap((kind) =>
    METHODS.map((name) => {
      const { prototype } = kind as unknown as { prototype: object };
      const original = Object.getOwnPropertyDescriptor(prototype, name);
      Object.defineProperty(prototype, name, { value: stop, configurable: true });
      return () =>
        original ? Object.defineProperty(prototype, name, original) : Reflect.deleteProperty(prototype, name);
    }),
  );
  let cause: unknown;
  try {
    await read();
  } catch (error) {
    cause = error;
  }
  for (const restore of restorers) restore();
  if (seen[0]) return seen[0];
  throw new Error(`No schema was used by: ${read.toString()}`, { cause });
}
