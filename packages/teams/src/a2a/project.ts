import { basename } from 'node:path';
import { projectNameFault } from '../bus/addresses.ts';
import { Failure } from './failure.ts';

/** The flag, else A2A_PROJECT. */
export function namedProject(flag: string | undefined, variable: string | undefined): string | undefined {
  const name = flag?.trim() ?? (variable?.trim() || undefined);
  return name === undefined ? undefined : checked(name);
}

export function projectOfFolder(cwd: string): string {
  return checked(basename(cwd) || 'default');
}

function checked(name: string): string {
  const fault = projectNameFault(name);
  if (fault) throw new Failure(fault);
  return name;
}
