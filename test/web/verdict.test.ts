import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addressOf, readRoute } from '../../services/web/page/live/address.ts';
import { decideVerdict } from '../../services/web/page/shell/verdict.ts';

test('the verdict is good only when the stream is live, every part is current and nothing is wrong', () => {
  const [flag, count] = [fc.boolean(), fc.nat(1)];
  const facts = fc.record({ isCut: flag, isOld: flag, isStale: flag, isHalted: flag, critical: count, warning: count });
  fc.assert(
    fc.property(facts, (given) => {
      const frame = {
        needs_attention: { critical: given.critical, warning: given.warning },
        stale: given.isStale ? [{ part: 'jobs' }] : [],
        halt: given.isHalted ? { by: 'operator' } : null,
      };
      const live = { frame, heardAtMs: 0, isCut: given.isCut, refusal: null };
      const { tone } = decideVerdict(live as never, given.isOld ? 6001 : 2000);
      expect(tone === 'good').toBe(!Object.values(given).some(Boolean));
    }),
    { numRuns: 500 },
  );
});

test('an address brings back its route, whatever the name and filter hold', () => {
  const text = fc.string({ minLength: 1, unit: 'grapheme' });
  fc.assert(
    fc.property(text, text, fc.integer({ min: 2 }), (name, q, page) => {
      const route = { view: 'job', name, q, page } as const;
      expect(readRoute(addressOf(route))).toEqual(route);
    }),
  );
  expect(readRoute('?view=constructor&page=-1')).toEqual({ view: 'overview' });
});

test('conversations that its key may not read do not keep the page from being green', () => {
  const toneWith = (is_withheld: boolean) => {
    const stale = [{ part: 'peers', since: null, reason: 'No.', is_withheld }];
    const frame = { stale, needs_attention: { critical: 0, warning: 0 }, halt: null };
    return decideVerdict({ frame, heardAtMs: 0, isCut: false }, 0).tone;
  };
  expect([true, false].map(toneWith)).toEqual(['good', 'warn']);
});
