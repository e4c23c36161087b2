import { isRecord } from '@agent-cpr/protocol';

export type Mapping = Record<string, unknown>;

export interface ConfigProblem {
  message: string;
  nextStep: string;
}

export interface HermesConfig {
  /** config.yaml, with references unexpanded. Empty when there is no file, or it is at fault. */
  tree: Mapping;
  problem: ConfigProblem | undefined;
  dotenv: Record<string, string>;
  secrets: string[];
  /** Why a file that may hold secrets could not be read. `secrets` is then not complete. */
  unreadable?: string;
  /** The platforms of gateway.json, which config.yaml overrides. */
  legacyPlatforms?: Mapping;
}

export interface Leaf {
  /** Keys from the top; a number is a place in a list. */
  path: (string | number)[];
  value: unknown;
}

export function mappingAt(value: unknown, ...keys: string[]): Mapping {
  const found = keys.reduce((at, key) => (isRecord(at) && Object.hasOwn(at, key) ? at[key] : undefined), value);
  return isRecord(found) ? found : {};
}

export const DEPTH_MAX = 40;

export function leavesOf(value: unknown, path: Leaf['path'] = []): Leaf[] {
  if (path.length > DEPTH_MAX) return [];
  if (Array.isArray(value)) return value.flatMap((item, index) => leavesOf(item, [...path, index]));
  if (isRecord(value)) return Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key]));
  return [{ path, value }];
}

/** A scalar as text; anything else is empty. */
export function textOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? String(value) : '';
}

/** A switch as Hermes reads it: quoted words count too. */
export function switchOf(value: unknown, fallback: boolean): boolean {
  const word = textOf(value).trim();
  if (/^(true|1|yes|on)$/i.test(word)) return true;
  return /^(false|0|no|off)$/i.test(word) ? false : fallback;
}
