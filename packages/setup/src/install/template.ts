import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '@agent-cpr/proc';
import { quoteCommand } from './unit-syntax.ts';

/** The text of a unit, from its template in systemd/. */
export async function unitText(name: string, command: string[] = [], environment: string[] = []): Promise<string> {
  const template = await readFile(join(packageRoot(), 'systemd', name), 'utf8');
  return template.replace(/@(COMMAND|ENVIRONMENT)@/g, (_, slot) =>
    slot === 'COMMAND' ? quoteCommand(command) : environment.join('\n'),
  );
}
