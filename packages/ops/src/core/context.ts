import { join } from 'node:path';
import type { Config } from '@agent-cpr/config';
import { OpsLine } from './line.ts';
import { OpsMemory } from './memory.ts';
import { settingsPath, type OpsSettings } from './settings.ts';
import type { OpsContext } from './types.ts';

export interface RunOptions {
  config: Config;
  settings: OpsSettings;
  isDryRun: boolean;
  input?: string;
  nowMs?: number;
}

export function stateFolderOf(config: Config, settings: OpsSettings): string {
  return settings.state_folder ? settingsPath(settings, settings.state_folder) : join(config.paths.stateDir, 'ops');
}

export function openContext(
  agent: string,
  { config, settings, isDryRun, input, nowMs = Date.now() }: RunOptions,
): { context: OpsContext; memory: OpsMemory; close: () => Promise<void> } {
  const line = new OpsLine(config);
  const folder = stateFolderOf(config, settings);
  const memory = new OpsMemory(line, folder, isDryRun);
  const loaded = new Map<unknown, Promise<unknown>>();
  const end = new AbortController();
  const context: OpsContext = {
    config,
    settings,
    nowMs,
    isDryRun,
    input,
    stateFolder: join(folder, agent),
    signal: end.signal,
    call: (verb, params) => line.call(verb, params),
    askGate: (gate, request) => line.askGate(gate, request),
    connection: () => line.connection(),
    latest: (source) => memory.latest(source),
    once<Value>(load: (context: OpsContext) => Promise<Value>): Promise<Value> {
      if (!loaded.has(load)) loaded.set(load, load(context));
      return loaded.get(load) as Promise<Value>;
    },
  };
  const close = (): Promise<void> => {
    end.abort();
    return line.close();
  };
  return { context, memory, close };
}
