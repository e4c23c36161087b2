import { MeshError } from '@agent-cpr/protocol';
import { findSystemProgram, SYSTEM_PATH, type Environment } from './environment.ts';
import { run, type RunResult } from './run.ts';
import { shellQuote } from './shell.ts';

export interface Account {
  name: string;
  uid: number;
  gid: number;
  home: string;
  shell: string;
}

/** A command line that starts a shell as another user, with an empty environment. The script comes next. */
export type UserShell = readonly [string, ...string[]];

const HELPER_TIMEOUT_MS = 10_000;
const EMPTY_SHELL = ['/usr/bin/env', '-i', '/bin/sh', '-c'];

/** Runs the first line of stdin, and leaves the rest to the program. Neither `ps` nor sudo's log sees that line. */
export const READ_LAUNCH_LINE = `cpr_newline=$(printf '\\n.'); cpr_newline=\${cpr_newline%.}; IFS= read -r cpr_line && eval "$cpr_line"`;
/** What the launch line prints just before the program takes its place. */
export const LAUNCHED = /^cpr-launched (\d+)\n/m;

/** Asks the system's user database, so that LDAP and systemd users count too. Throws when there is no such user. */
export async function accountOf(user: string): Promise<Account> {
  const { stdout } = await run('getent', ['passwd', '--', user], { timeoutMs: HELPER_TIMEOUT_MS });
  const [name, , uid, gid, , home, shell] = stdout.trim().split(':');
  if (!name || home === undefined)
    throw new MeshError('not_found', `There is no user "${user}" on this host.`, {
      nextStep: 'Create the user, or correct run_as.',
    });
  return { name, uid: Number(uid), gid: Number(gid), home, shell: shell || '/bin/sh' };
}

/** Undefined when this process is that user already. */
export async function shellOf(user: string): Promise<UserShell | undefined> {
  const { name, uid, gid } = await accountOf(user);
  if (uid === process.getuid?.()) return undefined;
  // Node's own uid and gid options would drop the user's other groups.
  const setpriv = process.getuid?.() === 0 ? findSystemProgram('setpriv') : undefined;
  if (setpriv) return [setpriv, `--reuid=${uid}`, `--regid=${gid}`, '--init-groups', '--', ...EMPTY_SHELL];
  const sudo = findSystemProgram('sudo');
  if (sudo) return [sudo, '-n', '-u', name, '--', ...EMPTY_SHELL];
  throw new MeshError('failed', `Cannot run as ${user}: sudo is not installed.`, { nextStep: remedyFor(user) });
}

export function remedyFor(user: string): string {
  return `Run the worker as root, or let it become ${user} with the rule in systemd/agent-cpr.sudoers.`;
}

export async function runAsUser([program, ...args]: UserShell, script: string): Promise<RunResult> {
  // On stdin, because a list of processes can be longer than one argument may be.
  const input = `PATH=${SYSTEM_PATH}\n${script}\n`;
  return run(program, [...args, 'exec /bin/sh'], { input, env: {}, cwd: '/', timeoutMs: HELPER_TIMEOUT_MS });
}

export function launchLine(command: readonly string[], env: Environment, cwd: string): string {
  const word = (text: string): string => shellQuote(text).replaceAll('\n', `'"$cpr_newline"'`);
  const refuse = (why: string): string => `{ printf '%s\\n' ${word(why)} >&2; exit 126; }`;
  const [program = ''] = command;
  const exports = Object.entries(env).flatMap(([name, value]) =>
    value !== undefined && /^[A-Za-z_]\w*$/.test(name) ? `export ${name}=${word(value)}` : [],
  );
  const steps = [
    `cd -- ${word(cwd)} 2>/dev/null || ${refuse(`cpr: that user cannot enter ${cwd}`)}`,
    'unset OLDPWD',
    ...exports,
    `[ -x "$(command -v ${word(program)})" ] || ${refuse(`cpr: that user cannot find or run ${program}`)}`,
    'echo "cpr-launched $$"',
    `exec ${command.map(word).join(' ')}`,
  ];
  return `${steps.join('; ')}\n`;
}
