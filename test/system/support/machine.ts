import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  commandLineOf,
  descendantsOf,
  environmentOf,
  readProcess,
  run,
  shellQuote,
  SYSTEM_PATH,
} from '@agent-cpr/proc';
import { expect, onTestFinished, type TestContext } from 'vitest';
import { ROOT } from '../../../scripts/bundles.ts';
import { needProgram } from '../../support/programs.ts';
import { eventually, scratch } from '../../support/scratch.ts';

const PACKAGE = ['package.json', 'bin', 'dist', 'plugins', 'systemd'];
const RUNTIME_MODULES = ['better-sqlite3', 'bindings', 'file-uri-to-path'];

const isPublic = (path: string): boolean =>
  path === '/' || ((statSync(path).mode & 1) === 1 && isPublic(dirname(path)));

/** A copy of the built package that any account can read, under a name that needs quoting. */
function publicCopy() {
  const folder = scratch();
  chmodSync(folder, 0o755);
  const root = join(folder, 'agent cpr 100%u ${HOME}');
  const modules = RUNTIME_MODULES.map((name) => `node_modules/${name}`).filter((path) => existsSync(join(ROOT, path)));
  const filter = (path: string) => !/better-sqlite3\/(deps|src|build\/Release\/(obj|sqlite3\.a))/.test(path);
  for (const path of [...PACKAGE, ...modules])
    cpSync(join(ROOT, path), join(root, path), { recursive: true, dereference: true, filter });
  const node = isPublic(process.execPath) ? process.execPath : join(folder, 'node');
  if (node !== process.execPath) cpSync(process.execPath, node);
  execFileSync('chmod', ['-R', 'a+rX', folder]);
  return { root, node };
}

/**
 * A real systemd manager in private namespaces, which end with the test. Pids mean something only inside,
 * so everything goes through `sh`. It runs as `user`, in that account's empty home.
 */
export async function machine(context: TestContext, { user = 'nobody', scope = 'user' as 'user' | 'system' } = {}) {
  for (const program of ['systemctl', 'dbus-daemon', 'nsenter', 'sudo']) needProgram(context, program);
  if (process.getuid!() !== 0 && !process.env.CI) context.skip('it needs root');
  const { root, node } = publicCopy();
  const inside =
    scope === 'user'
      ? ['--user', user, '--', 'sleep', 'infinity']
      : ['--', join(import.meta.dirname, 'system-manager.sh')];
  const manager = spawn(join(ROOT, 'scripts/user-manager'), ['run', ...inside], {
    cwd: '/',
    env: { PATH: SYSTEM_PATH },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let complaints = '';
  manager.stderr.on('data', (text) => (complaints += text));
  const ended = once(manager, 'exit');
  const anchor = await eventually(async () => {
    for (const { pid } of descendantsOf(readProcess(manager.pid!)!))
      if (/^(sleep infinity|\S*systemd --system)/.test((await commandLineOf(pid)).join(' '))) return pid;
    throw new Error(`The manager did not start: ${complaints}`);
  }, 60_000).catch((error) => {
    manager.kill();
    throw error;
  });
  onTestFinished(async () => {
    // The namespace's first process takes all others along, without waiting for units to stop.
    process.kill(scope === 'user' ? readProcess(anchor)!.parentPid : anchor, 'SIGKILL');
    await ended;
  });

  const { HOME: home, XDG_RUNTIME_DIR } = (await environmentOf(anchor))!;
  const env = { HOME: home, XDG_RUNTIME_DIR, PATH: `${dirname(node)}:${SYSTEM_PATH}` };
  execFileSync('chown', ['-R', user, home]);
  const attempt = (script: string, { as = user, input = '' } = {}) => {
    const group = execFileSync('id', ['-g', as], { encoding: 'utf8' }).trim();
    const become = ['setpriv', '--reuid', as, '--regid', group, '--clear-groups'];
    const namespaces = ['--target', String(anchor), '--mount', '--pid', '--net', '--cgroup'];
    return run('nsenter', [...namespaces, ...become, 'sh', '-ec', `cd; ${script}`], { env, input, timeoutMs: 240_000 });
  };
  const sh = async (...args: Parameters<typeof attempt>) => {
    const { ok, stdout, stderr } = await attempt(...args);
    expect(ok, `${args[0]}\n${stdout}\n${stderr}`).toBe(true);
    return stdout;
  };
  const write = (path: string, input: string, as = user) =>
    sh(`mkdir -p ${shellQuote(dirname(path))}; cat >${shellQuote(path)}`, { input, as });
  const systemctl = (words: string) => sh(`systemctl --${scope} ${words}`, { as: scope === 'user' ? user : 'root' });
  const show = (unit: string, property: string) => systemctl(`show --value --property=${property} ${unit}`);
  const program = (script: string) => `${shellQuote(node)} ${shellQuote(join(root, script))}`;
  const cprCommand = program('bin/cpr.cjs');
  /** The JSON that `cpr` prints, whatever its exit status. */
  const cpr = async (words: string) => JSON.parse((await attempt(`${cprCommand} ${words} --json`)).stdout);
  if (scope === 'system') await eventually(() => sh('systemctl is-active dbus.service'));

  const units = scope === 'user' ? join(home, '.config/systemd/user') : '/etc/systemd/system';
  const pidOf = async (unit: string) => Number(await show(unit, 'MainPID'));
  return { user, scope, home, root, node, units, attempt, sh, write, systemctl, show, pidOf, program, cprCommand, cpr };
}

export type Machine = Awaited<ReturnType<typeof machine>>;
