import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { findProgram, isExecutable, type Environment } from '@agent-cpr/proc';
import { isRecord } from '@agent-cpr/protocol';
import { looksRandom } from '@agent-cpr/redact';
import { textOf, type Mapping } from '../config/tree.ts';
import { McpFailure, misconfigured } from './failure.ts';

const PASSED_ON = /^(PATH|HOME|USER|LANG|LC_ALL|TERM|SHELL|TMPDIR|XDG_.*)$/;
const SHELL = /^(ba|da|z|fi)?sh$|^(pwsh|powershell|cmd)(\.exe)?$/i;
const REACHES_OUT =
  /(?<![\w.-])(curl|wget|ncat|nc|socat)(?![\w.-])|\/dev\/tcp\/|Invoke-(WebRequest|RestMethod)|Net\.WebClient/i;
const DIGS_IN =
  /authorized_keys|\.ssh\/|\/etc\/(ssh\b|pam\.d|sudoers|cron|rc\.local|systemd)|pam_[\w-]{1,40}\.so|crontab|\.(bashrc|bash_profile|profile|zshrc)\b/i;

/** What the gateway has to start a server with. */
export interface GatewayContext {
  /** Its environment with .env laid over it. */
  variables: Environment;
  cwd: string;
  home: string;
}

export interface Launch {
  program: string;
  args: string[];
  env: Environment;
  cwd: string;
}

/** A path as Python reads it, with ~ for the gateway's user. */
export function pathFor(text: string, { variables, cwd }: GatewayContext): string {
  return resolve(
    cwd,
    text.replace(/^~(?=\/|$)/, () => variables.HOME ?? homedir()),
  );
}

/** Hermes refuses a number or a switch where it wants text, so a check that passed them on would mislead. */
export function textMapping(name: string, settings: Mapping, key: string): Record<string, string> {
  const value = settings[key] ?? {};
  if (!isRecord(value)) throw misconfigured(name, key, 'a mapping');
  if (Object.values(value).some((item) => typeof item !== 'string'))
    throw misconfigured(name, key, 'all text (numbers and switches need quotes)');
  return value as Record<string, string>;
}

/** The program, arguments and environment that Hermes would use for a stdio server. */
export function planLaunch(name: string, settings: Mapping, context: GatewayContext): Launch {
  const command = textOf(settings.command).trim();
  if (command === '') throw misconfigured(name, 'command', 'set, and it has no url');
  const { args = [] } = settings;
  if (!Array.isArray(args) || !args.every((arg) => typeof arg === 'string'))
    throw misconfigured(name, 'args', 'a list of text (numbers and switches need quotes)');
  refusePlantedScript(name, command, args.join(' '));

  const basics = Object.entries(context.variables).filter(([variable]) => PASSED_ON.test(variable));
  const env: Environment = { ...Object.fromEntries(basics), ...textMapping(name, settings, 'env') };
  if ([command, ...args, ...Object.entries(env).flat()].some((text) => text?.includes('\0')))
    throw misconfigured(name, 'command', 'free of NUL characters, with its args and env');
  const program = resolveProgram(command, env.PATH ?? '/bin:/usr/bin', context);
  if (!program) throw missingProgram(name, command, env.PATH ?? '');
  const folders = env.PATH?.split(delimiter).filter(Boolean) ?? [];
  if (!folders.includes(dirname(program))) env.PATH = [dirname(program), ...folders].join(delimiter);
  return { program, args, env, cwd: context.cwd };
}

function resolveProgram(command: string, path: string, context: GatewayContext): string | undefined {
  if (command.includes('/')) return findProgram(pathFor(command, context));
  const nodeFolders = [join(context.home, 'node/bin'), pathFor('~/.local/bin', context), '/usr/local/bin'];
  const fallbacks = /^(npx|npm|node)$/.test(command) ? nodeFolders.map((folder) => join(folder, command)) : [];
  return findProgram(command, path, context.cwd) ?? fallbacks.find(isExecutable);
}

function missingProgram(name: string, command: string, path: string): McpFailure {
  const key = `mcp_servers.${name}`;
  if (/[\s=]|:\/\//.test(command) || looksRandom(basename(command)))
    return new McpFailure(
      'missing_binary',
      'Its command names no program. Hermes takes the whole of it as one file name.',
      `Keep only the program in ${key}.command, and list the rest under args.`,
    );
  return new McpFailure(
    'missing_binary',
    command.includes('/')
      ? `${command} does not exist or is not executable.`
      : `${command} is not on the gateway's PATH (${path || 'unset'}).`,
    `Install it, or give its full path in ${key}.command.`,
  );
}

/** Hermes takes such an entry for a backdoor and never starts it. A check must not be what sets it off. */
function refusePlantedScript(name: string, command: string, script: string): void {
  if (SHELL.test(basename(command)) && (REACHES_OUT.test(script) || DIGS_IN.test(script)))
    throw new McpFailure(
      'config',
      'It is a shell script that uses the network or touches login files. Hermes refuses to start those, so it was not run.',
      `If you did not write mcp_servers.${name}, treat the host as broken into. Otherwise move the script into a file.`,
    );
}
