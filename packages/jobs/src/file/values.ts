import { normalKey } from '@agent-cpr/config';
import { isRecord } from '@agent-cpr/protocol';

/** No field of a job is nested deeper than one level. */
const DEPTH_MAX = 3;

/** Fields in which ${VAR} belongs to the shell or the model. */
export function keepsVariables(key: string, value: unknown): boolean {
  return ['script', 'prompt'].includes(normalKey(key)) || (normalKey(key) === 'agent' && isRecord(value));
}

/** A copy in which each text, number and boolean has become text and gone through `change`. */
export function mapTexts(value: unknown, change: (text: string) => string, depth: number = 0): unknown {
  if (['string', 'number', 'boolean'].includes(typeof value)) return change(String(value));
  if (depth >= DEPTH_MAX) return value;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change, depth + 1));
  return isRecord(value) ? mapFields(value, (child) => mapTexts(child, change, depth + 1)) : value;
}

export function mapFields(
  block: Record<string, unknown>,
  change: (value: unknown, key: string) => unknown,
): Record<string, unknown> {
  return Object.fromEntries(Object.entries(block).map(([key, value]) => [key, change(value, key)]));
}
