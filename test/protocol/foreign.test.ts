import { shortened } from '@agent-cpr/protocol';
import { expect, test } from 'vitest';

test('a text is shortened by whole words', () => {
  expect(shortened('the key is abcdef', 17)).toBe('the key is abcdef');
  expect(shortened('the key is abcdef', 14)).toBe('the key is …');
  expect(shortened(`${'x'.repeat(300)} is no repo`, 100)).toBe('… is no repo');
});
