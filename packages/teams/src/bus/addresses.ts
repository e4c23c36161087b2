import { createHash } from 'node:crypto';
import { BUS_LIMITS } from './limits.ts';

/** A project's name as it goes into a subject or a file name. */
export function projectKey(project: string): string {
  return createHash('sha256').update(project).digest('hex').slice(0, 32);
}

/** Why this is no project name, if it is none. */
export function projectNameFault(project: string): string | undefined {
  if (project.trim() === '') return 'the project name is blank';
  if (project.length > BUS_LIMITS.projectChars) return `the project name is over ${BUS_LIMITS.projectChars} characters`;
  if (/[/\\]|^\./.test(project))
    return `invalid project name '${project}' — it may not contain / or \\, or start with .`;
  return undefined;
}

export const DOOR_VARIABLE = 'A2A_DOOR';

/** Reads NAME:TOKEN. `path` is that of an abstract Unix socket, for net.connect. */
export function parseDoor(value: string): { path: string; token: string } | undefined {
  const [, name, token] = /^([\w-]{1,100}):([\w-]{1,100})$/.exec(value) ?? [];
  // Node versions differ in whether they pad a short name, so it fills the address.
  return name && token ? { path: `\0${name}`.padEnd(108, '_'), token } : undefined;
}
