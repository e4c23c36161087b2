import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export type Environment = Record<string, string | undefined>;

// A child that kept these could feed or fool this service's watchdog.
const MANAGER_VARIABLES =
  /^(NOTIFY_SOCKET|WATCHDOG_\w+|LISTEN_(FDS|PID|FDNAMES)|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|MAINPID)$/;

export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

export function withoutVariables(env: Environment, names: RegExp): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
}

export function childEnvironment(env: Environment = process.env): Environment {
  return withoutVariables(env, MANAGER_VARIABLES);
}

/** For running someone else's program: this daemon's NATS login stays here. */
export function foreignEnvironment(env: Environment = process.env): Environment {
  return withoutVariables(childEnvironment(env), /^NATS_(URL|CREDS|NKEY|SEED|USER|PASSWORD|TOKEN|KEY|CERT|CA)$/);
}

/** Points at this user's systemd manager. sudo and cron leave the variables unset, or set to the caller's. */
export function userManagerEnvironment(env: Environment = process.env): Environment {
  const uid = process.getuid?.() ?? 0;
  const given = env.XDG_RUNTIME_DIR;
  const isOwn = given !== undefined && existsSync(given) && statSync(given).uid === uid;
  if (isOwn) return childEnvironment(env);
  return {
    ...withoutVariables(childEnvironment(env), /^DBUS_SESSION_BUS_ADDRESS$/),
    XDG_RUNTIME_DIR: `/run/user/${uid}`,
  };
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Finds a program as a shell would. */
export function findProgram(
  name: string,
  path: string = process.env.PATH ?? '',
  cwd: string = '.',
): string | undefined {
  const folders = name.includes('/') ? [''] : path.split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isExecutable);
}

/** Finds one of the system's own tools, even when a unit or cron gave this process a bare PATH. */
export function findSystemProgram(name: string): string | undefined {
  return findProgram(name, `${process.env.PATH ?? ''}${delimiter}${SYSTEM_PATH}`);
}
