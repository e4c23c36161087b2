import { delimiter, dirname } from 'node:path';
import { expandPath, loadConfig, type Config, type Variables } from '@agent-cpr/config';
import { ownProgram, SYSTEM_PATH } from '@agent-cpr/proc';
import { definedOnly, loginVariables } from '../variables.ts';
import type { Manager, UnitPlace } from './manager.ts';
import type { Invocation } from './old-unit.ts';
import { unitText } from './template.ts';
import { loginFile } from './unit-files.ts';
import { formatEnvironmentFile, quoteWord } from './unit-syntax.ts';

const FOLDER_VARIABLES = ['CPR_HOME', 'HERMES_HOME', 'XDG_CONFIG_HOME', 'XDG_STATE_HOME'];
const LOGIN_VARIABLES = ['NATS_CREDS', 'NATS_NKEY', 'NATS_USER', 'NATS_TOKEN'];
const NATS_VARIABLES = [...LOGIN_VARIABLES, 'NATS_PASSWORD', 'NATS_CA', 'NATS_CERT', 'NATS_KEY'];

export interface DaemonUnit {
  /** What the daemon will see. */
  config: Config;
  text: string;
  /** The content of the private file with the login, when one is needed. */
  login: string | undefined;
  /** What the other units take over from it. None of it is secret. */
  folder: string;
  flags: Invocation['flags'];
  variables: Record<string, string>;
}

/** Merges ways to start the daemon, of which the first counts most, into a unit. Throws when its config is wrong. */
export async function planDaemonUnit(place: UnitPlace, manager: Manager, sources: Invocation[]): Promise<DaemonUnit> {
  const first = (pick: (source: Invocation) => string | undefined): string | undefined =>
    sources.map(pick).find(Boolean);
  const absolute = (path: string | undefined): string | undefined => path && expandPath(path, '.', manager.env);
  const flags = {
    name: first(({ flags }) => flags.name),
    nats: first(({ flags, env }) => flags.nats ?? env.NATS_URL),
    config: absolute(first(({ flags }) => flags.config)),
    hermesHome: absolute(first(({ flags }) => flags.hermesHome)),
  };
  const open = definedOnly({
    ...Object.fromEntries(FOLDER_VARIABLES.map((name) => [name, absolute(first(({ env }) => env[name]))])),
    PATH: searchPath(sources, manager),
  });
  // A login is taken whole from one place.
  const loginSource = sources.find(({ env }) => LOGIN_VARIABLES.some((name) => env[name]))?.env;
  const given = definedOnly(
    Object.fromEntries(
      NATS_VARIABLES.map((name) => [
        name,
        LOGIN_VARIABLES.includes(name) || (loginSource && name === 'NATS_PASSWORD')
          ? loginSource?.[name]
          : first(({ env }) => env[name]),
      ]),
    ),
  );
  const config = await loadConfig(flags, { ...manager.env, ...open, ...given });
  const openFlags = { ...flags, nats: flags.nats && config.nats.servers.join(',') };
  const login = await loginBeyondFile(config, openFlags, { ...manager.env, ...open });

  const command = [
    ...ownProgram('agent-cpr'),
    ...(flags.name ? [flags.name] : []),
    ...(flags.nats ? ['--nats', config.nats.servers.join(',')] : []),
    ...(flags.config ? ['--config', flags.config] : []),
    ...(flags.hermesHome ? ['--hermes-home', flags.hermesHome] : []),
  ];
  const text = await unitText(place.name, command, environmentLines(place, open, login));
  return { config, text, login, folder: place.folder, flags: openFlags, variables: open };
}

export function environmentLines(
  place: UnitPlace,
  variables: Record<string, string>,
  login: string | undefined,
): string[] {
  const lines = Object.entries(variables).map(([name, value]) => `Environment=${quoteWord(`${name}=${value}`)}`);
  return login ? [...lines, `EnvironmentFile=${loginFile(place).replaceAll('%', '%%')}`] : lines;
}

/** The login, unless the daemon would find the same one in its config, where the user can go on changing it. */
async function loginBeyondFile(
  config: Config,
  flags: Invocation['flags'],
  env: Variables,
): Promise<string | undefined> {
  const wanted = formatEnvironmentFile(definedOnly(loginVariables(config.nats)));
  const unaided = await loadConfig(flags, env).catch(() => undefined);
  return unaided && formatEnvironmentFile(definedOnly(loginVariables(unaided.nats))) === wanted ? undefined : wanted;
}

/** The manager's PATH is not the shell's, and neither has ~/.local/bin, where hermes lives, under sudo. */
function searchPath(sources: Invocation[], manager: Manager): string {
  const folders = [
    ...sources.flatMap(({ env }) => lastingFolders(env.PATH)),
    expandPath('~/.local/bin', '.', manager.env),
    dirname(process.execPath),
    ...lastingFolders(SYSTEM_PATH),
  ];
  return [...new Set(folders)].join(delimiter);
}

/** A PATH without relative folders, and without those that npm adds while it runs a script. */
function lastingFolders(path: string | undefined): string[] {
  const isNpms = (folder: string): boolean => /\/(node_modules\/\.bin|node-gyp-bin)$/.test(folder);
  return (path ?? '').split(delimiter).filter((folder) => folder.startsWith('/') && !isNpms(folder));
}
