import { join } from 'node:path';
import { readHermesConfig } from '@agent-cpr/hermes';
import { scratch, write } from '../../support/scratch.ts';

export function configOf(yaml: string | Uint8Array, files: Record<string, string> = {}) {
  const home = scratch();
  for (const [name, text] of Object.entries({ 'config.yaml': yaml, ...files })) write(join(home, name), text);
  return readHermesConfig(home);
}
