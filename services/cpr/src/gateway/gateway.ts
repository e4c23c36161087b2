import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Config, GatewaySettings } from '@agent-cpr/config';
import type { HermesConfig } from '@agent-cpr/hermes';
import type { State } from '../state.ts';
import { hermesProgram } from './hermes.ts';
import { Observer } from './observer.ts';
import type { GatewayProgram } from './program.ts';
import { serviceProgram } from './service.ts';

export interface Gateway {
  settings: GatewaySettings;
  program: GatewayProgram;
  observer: Observer;
  /** Where commands from the config run. */
  folder: string;
  /** Takes what a gateway prints when no unit collects it. */
  outputFile: string;
}

export function openGateway(config: Config, state: State, hermesConfig: () => Promise<HermesConfig>): Gateway {
  const settings = config.gateway;
  const folder = [dirname(config.paths.configFile), homedir()].find((path) => existsSync(path)) ?? '/';
  const program = settings.kind === 'hermes' ? hermesProgram(settings, hermesConfig) : serviceProgram(settings, folder);
  return {
    settings,
    program,
    observer: new Observer(config.name, settings, program, state, folder),
    folder,
    outputFile: join(state.folder, 'gateway-output.log'),
  };
}
