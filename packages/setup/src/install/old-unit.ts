import { hostname, userInfo } from 'node:os';
import { join } from 'node:path';
import type { ConfigFlags, Variables } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import { commandLineOf, controlGroupOf, serviceAround, type UnitStatus } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { definedOnly } from '../variables.ts';
import { control, type Manager } from './manager.ts';
import { otherPids } from './own-processes.ts';
import { expandCommand, lastSetting, parseEnvironmentFile, splitWords } from './unit-syntax.ts';

const ENVIRONMENT_BYTES_MAX = 1024 * 1024;

/** How a daemon is started. */
export interface Invocation {
  flags: ConfigFlags;
  env: Variables;
}

/** The name, server and login with which the unit starts its daemon, be that this one or an older one. */
export async function readInvocation(status: UnitStatus, manager: Manager): Promise<Invocation> {
  const env = { ...status.environment };
  for (const file of status.environmentFiles)
    Object.assign(env, parseEnvironmentFile((await readText(file, ENVIRONMENT_BYTES_MAX))?.text ?? ''));
  return parseInvocation(await readCommand(status, manager, env), env);
}

/** The command line that the unit runs. */
export async function readCommand(status: UnitStatus, manager: Manager, env: Variables): Promise<string[]> {
  const { username, uid } = userInfo();
  const home = manager.env.HOME ?? '';
  const specifiers = {
    u: username,
    U: String(uid),
    h: home,
    H: hostname(),
    l: hostname().split('.')[0] ?? '',
    E: join(manager.unitFolder, '../..'),
  };
  const setting = lastSetting(await control('cat', status.name), 'ExecStart') ?? '';
  return expandCommand(setting, specifiers, { ...manager.env, ...env });
}

export function parseInvocation(command: readonly string[], env: Variables): Invocation {
  const [shell = '', shellFlag = '', script = ''] = command;
  const isShell = /\/(ba|da|z)?sh$|^(ba)?sh$/.test(shell) && /^-\w*c$/.test(shellFlag);
  const expand = (text: string): string => text.replace(/\$(\w+)/g, (whole, name: string) => env[name] ?? whole);
  const words = isShell ? splitWords(expand(script)) : command;
  const isProgram = (word: string): boolean => /\.py$|(^|\/)agent[-_]cpr(\.c?js|\.sh)?$/.test(word);
  const firstFlag = words.findIndex((word) => /^--(nats|name|config|hermes-home)\b/.test(word));
  const programAt = words.slice(0, firstFlag < 0 ? undefined : firstFlag).findLastIndex(isProgram);
  const { options, positional } = readArguments(words.slice(programAt + 1));
  const option = (...names: string[]): string | undefined => names.map((name) => options.get(name)).find(Boolean);
  return {
    flags: definedOnly({
      name: option('name', 'agent') ?? (programAt < 0 ? undefined : positional[0]),
      nats: option('nats', 'nats-url', 'server'),
      config: option('config'),
      hermesHome: option('hermes-home'),
    }),
    env: {
      ...env,
      ...definedOnly({
        NATS_CREDS: option('creds', 'nats-creds'),
        NATS_NKEY: option('nkey', 'nats-nkey'),
        NATS_USER: option('user', 'nats-user'),
        NATS_PASSWORD: option('password', 'nats-password') ?? env.NATS_PASSWORD ?? env.NATS_PASS,
        NATS_TOKEN: option('token', 'nats-token'),
      }),
    },
  };
}

/** node:util's parseArgs would need the older daemon's flags declared, and they are not known. */
function readArguments(args: readonly string[]): { options: Map<string, string>; positional: string[] } {
  const options = new Map<string, string>();
  const positional: string[] = [];
  const rest = [...args];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, flag, inline] = /^--([\w-]+)(?:=([^]*))?$/.exec(word) ?? [];
    const isSwitch = /^--(verbose|debug|quiet)$/.test(word) || rest[0]?.startsWith('--');
    if (flag) options.set(flag, inline ?? (isSwitch ? '' : (rest.shift() ?? '')));
    else if (/^\w[\w.-]*$/.test(word)) positional.push(word);
  }
  return { options, positional };
}

/** Stopping a unit kills everything in it, which must include neither this command nor a gateway. */
export async function requireSafeToStop({ name, mainPid }: UnitStatus): Promise<void> {
  if ((await serviceAround(process.pid))?.name === name)
    throw new MeshError('failed', `This command runs inside ${name}, and would be killed half way when that stops.`, {
      nextStep: 'Run it from a terminal, or through `systemd-run --user --wait --pipe`.',
    });
  const group = mainPid && (await controlGroupOf(mainPid));
  if (!group) return;
  for (const pid of otherPids())
    if ((await controlGroupOf(pid)) === group && / gateway (run|restart)\b/.test((await commandLineOf(pid)).join(' ')))
      throw new MeshError(
        'failed',
        `A gateway (pid ${pid}) runs inside ${name}, and would be killed when that stops.`,
        {
          nextStep: `When it can be spared, run \`systemctl --user stop ${name}\`, this command, and \`cpr restart-gateway\`.`,
        },
      );
}
