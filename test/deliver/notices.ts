import type { Notice } from '@agent-cpr/deliver';

export const notice = (more: Partial<Notice> = {}): Notice => ({
  id: 'n1',
  title: 'rune is deaf',
  text: 'It did not answer.',
  severity: 'critical',
  at: '2026-01-02T03:04:05.000Z',
  fields: { agent: 'rune' },
  ...more,
});

export const hook = (origin: string) => ({ kind: 'webhook' as const, url: `${origin}/hook`, headers: {} });

export const numberedLines = (count: number, filler: string) =>
  Array.from({ length: count }, (_, index) => `line ${index} ${filler}`).join('\n');
