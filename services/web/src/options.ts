import { parseArgs } from 'node:util';
import { loadConfig, loadWebSettings, pathsFor, type Config, type WebSettings } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';

const FLAGS = {
  nats: { type: 'string' },
  config: { type: 'string' },
  as: { type: 'string' },
  name: { type: 'string' },
  port: { type: 'string' },
  actions: { type: 'boolean' },
  'any-port': { type: 'boolean' },
} as const;

export interface Options {
  config: Config;
  settings: WebSettings;
  /** Whether any free port will do when none was chosen and the usual one is taken. */
  takesAnyPort: boolean;
}

/** The flags beat the `web` block. */
export async function loadOptions(args: string[]): Promise<Options> {
  const { port, actions = false, 'any-port': anyPort = false, ...flags } = parseArgs({ args, options: FLAGS }).values;
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) <= 65_535))
    throw new MeshError('usage', `--port ${port} is no port.`, { nextStep: 'Give a number from 0 to 65535.' });
  const block = await loadWebSettings(pathsFor(process.env, flags.config));
  const settings = {
    ...block,
    port: port === undefined ? block.port : Number(port),
    actions: actions || block.actions,
  };
  const config = await loadConfig({ ...flags, as: flags.as ?? block.as });
  return { config, settings, takesAnyPort: anyPort && settings.port === undefined };
}
