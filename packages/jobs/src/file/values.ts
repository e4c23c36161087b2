import { normalKey } from '@agent-cpr/config';
import { isRecord } from '@agent-cpr/protocol';

/** The deepest field of a job is team.members.NAME.agent.command. */
const DEPTH_MAX = 5;

/** Fields in which ${VAR} belongs to the shell or the model. */
function keepsVariables(key: string, value: unknown): boolean {
  return ['script', 'prompt'].includes(normalKey(key)) || (normalKey(key) === 'agent' && isRecord(value));
}

/** A job's field with `change` applied to each text in which ${VAR} is filled in when a file is read. */
export function mapFillable(key: string, value: unknown, change: (text: string) => string): unknown {
  const isTeam = normalKey(key) === 'team';
  const walk = (item: unknown, depth: number): unknown => {
    if (typeof item === 'string') return change(item);
    if (depth >= DEPTH_MAX) return item;
    if (Array.isArray(item)) return item.map((child) => walk(child, depth + 1));
    if (!isRecord(item)) return item;
    return mapFields(item, (child, name) =>
      isTeam && teamKeepsVariables(name, child) ? child : walk(child, depth + 1),
    );
  };
  return keepsVariables(key, value) ? value : walk(value, 0);
}

/** `credentials` holds names, so filling one in would store a secret. A block under such a key is a member or a project. */
function teamKeepsVariables(key: string, value: unknown): boolean {
  return ['task', 'setup', 'test', 'command', 'credentials'].includes(normalKey(key)) && !isRecord(value);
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
