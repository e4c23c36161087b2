import { existsSync } from 'node:fs';
import type { Config } from '@agent-cpr/config';
import { profileArguments, readHermesConfig } from '@agent-cpr/hermes';
import { isRecord, MeshError } from '@agent-cpr/protocol';
import { HERMES_PLUGIN as PLUGIN, hermesPluginFolder, writeHermesPlugin } from '@agent-cpr/setup';
import type { Globals } from './globals.ts';
import { report } from './output.ts';

/** Copies the plugin into the Hermes home. Turning it on changes Hermes' config, so that is left to Hermes. */
export async function installHermesPlugin({ gateway, paths }: Config, globals: Globals): Promise<void> {
  if (gateway.kind !== 'hermes' || !existsSync(gateway.home))
    throw new MeshError('config', "There is no Hermes home in this agent's config, or its folder is missing.", {
      nextStep: 'Set gateway.home, or pass the config of a Hermes agent with --config.',
    });
  const folder = hermesPluginFolder(gateway.home);
  const configFlag = existsSync(paths.configFile) ? ['--config', paths.configFile] : [];
  await writeHermesPlugin(folder, [...configFlag, 'peers']);

  const { plugins } = (await readHermesConfig(gateway.home)).tree;
  const enabled = isRecord(plugins) && Array.isArray(plugins.enabled) && plugins.enabled.includes(PLUGIN);
  const enable = `hermes ${profileArguments(gateway.home).join(' ')} plugins enable ${PLUGIN}`;
  report(globals, { ok: true, folder, enabled }, () => [
    `Installed the plugin in ${folder}.`,
    `${enabled ? 'Restart' : `Run \`${enable}\`, restart`} the gateway, and send /a2a in a chat.`,
  ]);
}
