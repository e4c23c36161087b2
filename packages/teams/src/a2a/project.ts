import { basename } from 'node:path';
import { Failure } from './failure.ts';

/** The flag, else A2A_PROJECT, else the name of the working directory. */
export function projectName(flag: string | undefined, variable: string | undefined, cwd: () => string): string {
  if (flag?.trim() === '') throw new Failure('project name must not be empty');
  const name = flag?.trim() ?? (variable?.trim() || basename(cwd()) || 'default');
  if (/^\.|[/\\]/.test(name))
    throw new Failure(`invalid project name '${name}' — must not contain path separators or start with '.'`);
  return name;
}
