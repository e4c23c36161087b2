import * as z from 'zod';

const REMOVALS_LISTED = 100;

/** A reader of a stream sees writes, and no removal. So the latest removals are also written down, in one record. */
export const removalsSchema = z.object({
  /** How many there have been in all. */
  count: z.number(),
  latest: z.array(z.object({ kind: z.string(), name: z.string(), seq: z.number() })),
});
export type Removals = z.infer<typeof removalsSchema>;

export const NO_REMOVALS: Removals = { count: 0, latest: [] };

export function withRemoval({ count, latest }: Removals, removal: Removals['latest'][number]): Removals {
  return { count: count + 1, latest: [...latest, removal].slice(-REMOVALS_LISTED) };
}

/** Whether some of those made since `known` are no longer listed. */
export function hasGap(known: Removals, { count, latest }: Removals): boolean {
  return count - known.count > latest.length;
}
