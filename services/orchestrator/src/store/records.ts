import { isNewerFormat } from '@agent-cpr/files';
import { parseJson } from '@agent-cpr/protocol';
import type * as z from 'zod';

const FORMAT = 1;

export const UNREADABLE_NEXT_STEP = 'Upgrade this orchestrator, or restore a backup.';

export type Decoded<Value> = { value: Value; problem?: undefined } | { value?: undefined; problem: string };

export function encode(value: object): string {
  return JSON.stringify({ format: FORMAT, ...value });
}

export const isFromNewerVersion = (stored: unknown): boolean => isNewerFormat(stored, FORMAT);

export function decode<Value>(schema: z.ZodType<Value>, data: string): Decoded<Value> {
  const stored = parseJson(data);
  if (isFromNewerVersion(stored)) return { problem: 'was written by a newer agent-cpr' };
  const parsed = schema.safeParse(stored);
  return parsed.success ? { value: parsed.data } : { problem: 'is damaged' };
}
