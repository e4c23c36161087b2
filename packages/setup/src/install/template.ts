import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '@agent-cpr/proc';
import { VERSION } from '@agent-cpr/protocol';
import { lastSetting, quoteCommand } from './unit-syntax.ts';

/** The only version whose units do not name it. */
const FIRST_VERSION = '0.1.0';

/** The text of a unit, from its template in systemd/. */
export async function unitText(name: string, command: string[] = [], environment: string[] = []): Promise<string> {
  const template = await readFile(join(packageRoot(), 'systemd', name), 'utf8');
  const slots = { COMMAND: quoteCommand(command), ENVIRONMENT: environment.join('\n'), VERSION };
  return template.replace(/@(COMMAND|ENVIRONMENT|VERSION)@/g, (_, slot: keyof typeof slots) => slots[slot]);
}

/** The version that wrote the unit of one of this package's programs. */
export function versionIn(text: string): string {
  return lastSetting(text, 'X-Version') ?? FIRST_VERSION;
}
