import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { homeFolder } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import { accountOf, findProgram, runTree, withoutVariables, type Account, type Environment } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import { wrongUse } from '../failure.ts';
import { CLIS, type Kit } from './clis.ts';
import type { SpawnOptions } from './options.ts';

/** All that the keeper needs to run an agent. */
export interface Plan {
  command: string[];
  input?: string;
  env: Environment;
  cwd: string;
  runAs?: string;
  timeoutS?: number;
}

export const KIT_FILE_BYTES_MAX = 1024 * 1024;
const CHECK_TIMEOUT_MS = 30_000;

export async function planSpawn(options: SpawnOptions, callerEnv: Environment, cwd: string): Promise<Plan> {
  const kit = await readKit(options.kitFile);
  const account = await accountFor(options);
  const env: Environment = {
    ...(account ? environmentOf(account, callerEnv) : callerEnv),
    // opencode believes PWD over its working directory.
    PWD: cwd,
    A2A_PROJECT: options.project ?? callerEnv.A2A_PROJECT,
  };
  const places = CLIS[options.cli].places(homeFolder(env));
  const program = places.map((place) => findProgram(place, env.PATH ?? '')).find(Boolean);
  if (!program) {
    const tried = places.map((place) => (place.includes('/') ? place : `${place} on PATH`)).join(', ');
    throw wrongUse(`cannot find ${options.cli} (tried ${tried}) — install it, or add its folder to PATH`);
  }
  const isRoot = (account?.uid ?? process.getuid?.()) === 0;
  const { args, input } = CLIS[options.cli].commandLine(options, kit, isRoot);
  if (account && input === undefined) await checkReadable(kit.path, account.name);
  return { command: [program, ...args], input, env, cwd, runAs: account?.name, timeoutS: options.timeoutS };
}

async function readKit(typed: string): Promise<Kit> {
  const path = resolve(typed);
  const file = await readText(path, KIT_FILE_BYTES_MAX).catch((error: unknown) => {
    throw wrongUse(`cannot read kit file ${typed} (${messageOf(error)})`);
  });
  if (!file) throw wrongUse(`cannot read kit file ${typed}`);
  return { path, text: file.text };
}

/** Undefined when the agent runs as the caller. */
async function accountFor({ cli, runAs }: SpawnOptions): Promise<Account | undefined> {
  const uid = process.getuid?.();
  const { userForRoot } = CLIS[cli];
  if (runAs === undefined) return userForRoot && uid === 0 ? accountOf(userForRoot).catch(() => undefined) : undefined;
  const account = await accountOf(runAs).catch(() => {
    throw wrongUse(`there is no user '${runAs}' — correct --run-as`);
  });
  return account.uid === uid ? undefined : account;
}

function environmentOf({ name, home, shell }: Account, env: Environment): Environment {
  const shared = withoutVariables(env, /^(XDG_\w+|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK|SUDO_\w+|MAIL)$/);
  return { ...shared, HOME: home, USER: name, LOGNAME: name, SHELL: shell };
}

/** pi would take a path that it cannot read for the text of the kit. */
async function checkReadable(path: string, runAs: string): Promise<void> {
  const ignore = (): void => undefined;
  const { exitCode, error } = await runTree({
    command: ['/bin/sh', '-c', '[ -r "$1" ]', 'sh', path],
    env: {},
    cwd: '/',
    runAs,
    marker: randomUUID(),
    timeoutMs: CHECK_TIMEOUT_MS,
    onStdout: ignore,
    onStderr: ignore,
  });
  if (exitCode !== 0) throw wrongUse(error ?? `cannot read kit file ${path} as ${runAs} — let that user read it`);
}
