import { ignoreTest } from '../compliance/ignore.ts';
import type { Source } from '../core/types.ts';

/** Leaves out findings by their subject. A source's failures always show. */
export function ignoring(patterns: string[], source: Source): Source {
  const isIgnored = ignoreTest(patterns);
  return {
    ...source,
    async collect(context) {
      const collected = await source.collect(context);
      const found = collected.found.filter(({ subject }) => !isIgnored(subject));
      return { ...collected, found };
    },
  };
}
