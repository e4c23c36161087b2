import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CUT_MARK, withinLimits } from '../../packages/deliver/src/notice.ts';
import { AGE_MAX_MS, decideRetry } from '../../packages/deliver/src/retry.ts';
import { chatMessages, PARTS_MAX, splitText } from '../../packages/deliver/src/split.ts';
import { notice } from './notices.ts';

const texts = fc.string({ unit: fc.constantFrom('a', 'é', '語', '😀', ' ', '\n'), maxLength: 600, size: 'max' });
const length = (text: string) => text.length;
const measures = fc.constantFrom(length, (text: string) => Buffer.byteLength(text));

test('pieces fit, break no character, and join to the text or say that it was cut', () => {
  fc.assert(
    fc.property(texts, fc.integer({ min: 30, max: 200 }), measures, (text, room, measure) => {
      const pieces = splitText(text, room, measure);
      expect(pieces.length).toBeLessThanOrEqual(PARTS_MAX);
      expect(pieces.filter((piece) => measure(piece) > room || /\p{Surrogate}/u.test(piece))).toEqual([]);
      const joined = pieces.join('');
      if (pieces.length < PARTS_MAX || !joined.endsWith(CUT_MARK)) expect(joined).toBe(text);
      else expect(text.startsWith(joined.slice(0, -CUT_MARK.length))).toBe(true);
    }),
  );
});

test('a chat message fits with its title and number', () => {
  fc.assert(
    fc.property(texts, measures, (text, measure) => {
      for (const message of chatMessages(notice({ text }), 60, measure)) {
        expect(measure(message)).toBeLessThanOrEqual(60);
        expect(message).toMatch(/^rune is deaf/);
      }
    }),
  );
});

test('text is split at the end of a line, else at a space', () => {
  expect(splitText('one two three\nfour five six seven eight', 20, length)).toEqual([
    'one two three\n',
    'four five six seven ',
    'eight',
  ]);
});

test('an oversized notice is cut between characters, and its title becomes one line', () => {
  const { title, text } = withinLimits(notice({ title: 'a\r\nb\0c', text: `x${'😀'.repeat(50_000)}` }));
  expect(title).toBe('a b c');
  expect(text.length).toBeLessThanOrEqual(64_000);
  expect(text.slice(-CUT_MARK.length - 2)).toBe(`😀${CUT_MARK}`);
});

const passing = { isPermanent: false, reason: 'Down.' };

test('waits double from a second to five minutes, up to a count', () => {
  expect([1, 2, 3, 10, 299].map((attempts) => decideRetry(passing, attempts, 0))).toEqual(
    [1000, 2000, 4000, 300_000, 300_000].map((waitMs) => ({ waitMs })),
  );
  expect(decideRetry(passing, 300, 60_000)).toEqual({ giveUp: 'Down. Gave up at attempt 300, after 1m.' });
});

test('no retry comes sooner than asked, or after the age limit', () => {
  fc.assert(
    fc.property(fc.nat(AGE_MAX_MS), fc.integer({ min: 1, max: 299 }), fc.nat(AGE_MAX_MS), (asked, attempts, ageMs) => {
      const retry = decideRetry({ ...passing, retryAfterMs: asked }, attempts, ageMs);
      if ('giveUp' in retry) return ageMs + Math.max(asked, 300_000) > AGE_MAX_MS;
      return retry.waitMs >= asked && ageMs + retry.waitMs <= AGE_MAX_MS;
    }),
  );
});
