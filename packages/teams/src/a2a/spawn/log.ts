import { mkdirSync, openSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathsFor, type Variables } from '@agent-cpr/config';
import { messageOf } from '@agent-cpr/protocol';
import { wrongUse } from '../failure.ts';

/** Any name as one part of a path. Different names stay different. */
const asFileName = (name: string): string => name.replace(/^\.|[%/]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);

/** Not in the temp folder, where other users could read it, or plant a link in its place. */
export function defaultLog(project: string, id: string, env: Variables): string {
  return join(pathsFor(env).stateDir, 'a2a-logs', asFileName(project), `${asFileName(id)}.log`);
}

/** Empties the log, and returns its descriptor. */
export function openLog(path: string): number {
  try {
    mkdirSync(dirname(resolve(path)), { recursive: true, mode: 0o700 });
    return openSync(path, 'w', 0o600);
  } catch (error) {
    throw wrongUse(`cannot write the log ${path} (${messageOf(error)}) — name another with --log`);
  }
}
