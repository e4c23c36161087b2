import { isRecord, parseJson } from '@agent-cpr/protocol';
import type * as z from 'zod';

const FORMAT = 1;

export type Decoded<Value> = { value: Value; problem?: undefined } | { value?: undefined; problem: string };

export function encode(value: object): string {
  return JSON.stringify({ format: FORMAT, ...value });
}

export function isNewerFormat(stored: unknown): boolean {
  return isRecord(stored) && typeof stored.format === 'number' && stored.format > FORMAT;
}

export function decode<Value>(schema: z.ZodType<Value>, data: string): Decoded<Value> {
  const stored = parseJson(data);
  if (isNewerFormat(stored)) return { problem: 'was written by a newer agent-cpr' };
  const parsed = schema.safeParse(stored);
  return parsed.success ? { value: parsed.data } : { problem: 'is damaged' };
}
