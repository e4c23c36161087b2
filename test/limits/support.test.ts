import { MeshError } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hostileFiles, mutated, runCapped, valueOrRefusal } from '../support/generated.ts';

test('the mutator reaches every value of a document, and leaves the original alone', () => {
  const valid = { a: 1, b: { c: ['x', { d: 'y' }] } };
  const samples = fc.sample(mutated(valid), 200);
  expect(samples.some((one) => one.a !== 1 && one.b?.c?.[1]?.d === 'y')).toBe(true);
  expect(samples.some((one) => one.a === 1 && one.b?.c?.[0] === 'x' && one.b.c[1]?.d !== 'y')).toBe(true);
  expect(valid).toEqual({ a: 1, b: { c: ['x', { d: 'y' }] } });
  expect(fc.sample(hostileFiles([valid]), 200).some((bytes) => bytes.includes('"__proto__":'))).toBe(true);
});

test.each([
  new TypeError('x'),
  new MeshError('usage', 'No next step.'),
  new MeshError('usage', 'x'.repeat(5000), { nextStep: 'Retry.' }),
  new MeshError('usage', 'Maximum call stack size exceeded', { nextStep: 'Retry.' }),
])('a poor refusal fails the property (%#)', async (error) => {
  await expect(valueOrRefusal(() => Promise.reject(error))).rejects.toThrow();
});

test('a capped run tells values from refusals, and fails at either cap', async () => {
  const outcomes = await runCapped(`import { MeshError } from '@agent-cpr/protocol';
    const cases = { one: () => 1, no() { throw new MeshError('usage', 'No.', { nextStep: 'Retry.' }); } };`);
  expect(outcomes).toEqual({ one: { value: 1 }, no: { refusal: 'No. Retry.' } });
  await expect(runCapped('const cases = { spin() { for (;;); } };', { cpuSeconds: 1 })).rejects.toThrow('spin');
  const hoard = 'const cases = { hoard() { for (const all = []; ; ) all.push(Array(1e5).fill(0)); } };';
  await expect(runCapped(hoard, { heapMb: 16 })).rejects.toThrow('hoard');
});
