import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { checkReload } from '@agent-cpr/runtime';
import { expect, test } from 'vitest';
import { scratch, write } from '../support/scratch.ts';

test('a reload is refused, each time with its own cause, for a new name, a missing key or a missing file', async () => {
  const env = { CPR_HOME: scratch() };
  const file = join(env.CPR_HOME, 'config.yaml');
  const configOf = (text: string) => (write(file, text), loadConfig({}, env));
  const old = await configOf('name: rune');

  await expect(checkReload(old, await configOf('name: rune\nwatch: { heal: true }'))).resolves.toBeUndefined();
  await expect(checkReload(old, await configOf('name: clomp'))).rejects.toThrow('changes the name');
  await expect(checkReload(old, await configOf('name: rune\nnats: { nkey: lost.nk }'))).rejects.toThrow('lost.nk');
  rmSync(file);
  await expect(checkReload(old, await loadConfig({}, env))).rejects.toThrow('config.yaml is gone');
});
