import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { findSystemProgram } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';

export const INTERRUPTED = 130;

const NEEDED = ['unshare', 'nsenter', 'ip', 'iptables', 'openssl', 'git'];
/** As process 1, bash reaps the orphans. It would not stay for a last command. */
const AS_INIT = ['bash', '-c', '"$@"; exit', 'init'];

/**
 * Runs this script again with `args`, in network, mount and process namespaces of its own, and returns its exit status.
 * No packet leaves them, and every process, cable and disk ends with them.
 */
export async function runInSandbox(args: string[]): Promise<number> {
  const missing = NEEDED.filter((program) => !findSystemProgram(program));
  if (missing.length > 0)
    throw new MeshError('config', `A chaos run needs ${missing.join(', ')}.`, {
      nextStep: 'On Debian: apt install util-linux iproute2 iptables openssl git',
    });
  const namespaces = ['--net', '--pid', '--mount-proc', '--kill-child'];
  if (process.getuid?.() !== 0) namespaces.push('--map-root-user');
  const self = [process.execPath, ...process.execArgv, process.argv[1] ?? '', ...args];
  const child = spawn('unshare', [...namespaces, ...AS_INIT, ...self], { stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill('SIGKILL'));
  const [status] = (await once(child, 'exit')) as [number | null];
  return status ?? INTERRUPTED;
}
