import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Environment } from '@agent-cpr/proc';

export type CommandLine = readonly [string, ...string[]];

/** `ip`, `iptables` and nats-server are in folders that an ordinary user's PATH lacks. */
export const SYSTEM_PATH = `${process.env.PATH ?? ''}:/usr/sbin:/sbin`;

/** Runs a program that must succeed, with none of the developer's settings, and returns what it printed. */
export async function succeed([program, ...args]: CommandLine, env: Environment = {}, cwd?: string): Promise<string> {
  const { stdout } = await promisify(execFile)(program, args, { cwd, env: { PATH: SYSTEM_PATH, ...env } });
  return stdout;
}
