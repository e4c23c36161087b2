import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '@agent-cpr/config';
import { writeAtomically } from '@agent-cpr/files';
import { profileArguments, readHermesConfig } from '@agent-cpr/hermes';
import { ownProgram, packageRoot } from '@agent-cpr/proc';
import { isRecord, MeshError } from '@agent-cpr/protocol';
import type { Globals } from './globals.ts';
import { report } from './output.ts';

const PLUGIN = 'agent-cpr';
const FILES = ['plugin.yaml', '__init__.py'];

/** Copies the plugin into the Hermes home. Turning it on changes Hermes' config, so that is left to Hermes. */
export async function installHermesPlugin({ gateway, paths }: Config, globals: Globals): Promise<void> {
  if (gateway.kind !== 'hermes' || !existsSync(gateway.home))
    throw new MeshError('config', "There is no Hermes home in this agent's config, or its folder is missing.", {
      nextStep: 'Set gateway.home, or pass the config of a Hermes agent with --config.',
    });
  const folder = join(gateway.home, 'plugins', PLUGIN);
  const configFlag = existsSync(paths.configFile) ? ['--config', paths.configFile] : [];
  await writeAtomically(join(folder, 'command.json'), JSON.stringify([...ownProgram('cpr'), ...configFlag, 'peers']));
  for (const name of FILES)
    await writeAtomically(join(folder, name), await readFile(join(packageRoot(), 'plugins', 'hermes', name)));

  const { plugins } = (await readHermesConfig(gateway.home)).tree;
  const enabled = isRecord(plugins) && Array.isArray(plugins.enabled) && plugins.enabled.includes(PLUGIN);
  const enable = `hermes ${profileArguments(gateway.home).join(' ')} plugins enable ${PLUGIN}`;
  report(globals, { folder, enabled }, () => [
    `Installed the plugin in ${folder}.`,
    `${enabled ? 'Restart' : `Run \`${enable}\`, restart`} the gateway, and send /a2a in a chat.`,
  ]);
}
