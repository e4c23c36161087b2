import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';

export type Variables = Record<string, string | undefined>;

export interface Paths {
  configFile: string;
  stateDir: string;
  cacheDir: string;
}

export function homeFolder(env: Variables): string {
  return env.HOME || homedir();
}

/** An absolute path, from one that may be relative to `base` or start with `~` or `$HOME`. */
export function expandPath(path: string, base: string, env: Variables): string {
  const [prefix] = /^(~|\$HOME)(?=\/|$)/.exec(path) ?? [];
  return prefix ? join(homeFolder(env), path.slice(prefix.length)) : resolve(base, path);
}

export function pathsFor(env: Variables, configFlag?: string): Paths {
  const cprHome = env.CPR_HOME ? expandPath(env.CPR_HOME, '.', env) : undefined;
  const xdg = (variable: string, fallback: string): string => {
    const folder = env[variable];
    return join(folder && isAbsolute(folder) ? folder : join(homeFolder(env), fallback), 'agent-cpr');
  };
  return {
    configFile: configFlag
      ? expandPath(configFlag, '.', env)
      : join(cprHome ?? xdg('XDG_CONFIG_HOME', '.config'), 'config.yaml'),
    stateDir: cprHome ? join(cprHome, 'state') : xdg('XDG_STATE_HOME', '.local/state'),
    cacheDir: cprHome ? join(cprHome, 'cache') : xdg('XDG_CACHE_HOME', '.cache'),
  };
}

/** While this exists, the host starts no run and no turn. */
export const haltFile = (stateDir: string): string => join(stateDir, 'halted.json');

/** What `cpr adopt` has moved in, and not put back. */
export const adoptionFile = (stateDir: string): string => join(stateDir, 'adoption.json');

/** Where one agent's daemon keeps its state. */
export function agentStateFolder(stateDir: string, name: string): string {
  return join(stateDir, 'agents', name);
}

/** The files in that folder that record what happened. Refusals have their own, so that a flood cannot push out the rest. */
export const EVENT_FILES = { events: 'events.jsonl', refusals: 'refusals.jsonl' } as const;
