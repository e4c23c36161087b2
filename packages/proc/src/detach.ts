import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { findSystemProgram, userManagerEnvironment, type Environment } from './environment.ts';
import { run } from './run.ts';
import { serviceAround } from './systemd.ts';

export interface DetachOptions {
  env: Environment;
  cwd?: string;
  stdio: StdioOptions;
}

export interface Detached {
  child: ChildProcess;
  /** The service that the child could not leave, and whose stop may take it along. */
  trappedIn: string | undefined;
}

/**
 * Starts a program that outlives this process. Stopping a service kills its whole control group,
 * new sessions included, so inside one the program gets a scope of its own.
 */
export async function startDetached(command: readonly string[], options: DetachOptions): Promise<Detached> {
  const service = await serviceAround(process.pid);
  const scope = service ? await scopePrefix() : undefined;
  const { XDG_RUNTIME_DIR, DBUS_SESSION_BUS_ADDRESS } = userManagerEnvironment();
  const env = scope ? { ...options.env, XDG_RUNTIME_DIR, DBUS_SESSION_BUS_ADDRESS } : options.env;
  const [program = '', ...args] = [...(scope ?? []), ...command];
  const child = spawn(program, args, { ...options, env, detached: true });
  await once(child, 'spawn');
  return { child, trappedIn: scope ? undefined : service?.name };
}

async function scopePrefix(): Promise<string[] | undefined> {
  const program = findSystemProgram('systemd-run');
  if (!program) return undefined;
  for (const manager of process.getuid?.() === 0 ? ['--user', '--system'] : ['--user']) {
    const flags = [manager, '--scope', '--collect', '--quiet'];
    // systemd 254 added this flag, ahead of expanding $ in the command by default.
    for (const args of [
      [...flags, '--expand-environment=no', '--'],
      [...flags, '--'],
    ])
      if ((await run(program, [...args, '/bin/true'], { env: userManagerEnvironment(), timeoutMs: 5000 })).ok)
        return [program, ...args];
  }
  return undefined;
}
