import * as z from 'zod';
import { MeshError } from './errors.ts';

/** The sender of a request on the plain subject. */
export const UNPROVEN = 'unproven';

const RESERVED_NAMES: readonly string[] = ['reply', 'all', UNPROVEN];

export const NAME_RULE = `1 to 64 of A-Z a-z 0-9 _ -, and not ${RESERVED_NAMES.join(', ')}`;

export function isName(text: string): boolean {
  return /^[\w-]{1,64}$/.test(text) && !RESERVED_NAMES.includes(text);
}

/** Returns the name, or throws `usage`. A caller of the library may pass anything. */
export function requireAgentName(name: unknown): string {
  if (typeof name === 'string' && isName(name)) return name;
  throw new MeshError('usage', `${JSON.stringify(name)} cannot be an agent's name.`, {
    nextStep: `A name is ${NAME_RULE}.`,
  });
}

export const nameSchema = z.string().refine(isName, `must be a name: ${NAME_RULE}`);

/** API callers choose their own ids, so this admits any script, but nothing that means something to a path, a shell or SQL. */
export function isSessionId(text: string): boolean {
  return /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:@+=-]{0,199}$/u.test(text) && !text.includes('..');
}
