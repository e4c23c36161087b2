import { execFileSync } from 'node:child_process';
import type { TestContext } from 'vitest';

const UNSHARE = ['unshare', '--map-root-user'];

/** These go before a command. */
export const onHost = (name: string) => [...UNSHARE, '--uts', 'sh', '-c', `hostname ${name} && exec "$@"`, 'sh'];
export const IN_CONTAINER = [...UNSHARE, '--pid', '--fork', '--kill-child', '--mount-proc'];

export function requireNamespaces([program, ...args]: readonly string[], context: TestContext) {
  try {
    execFileSync(program, [...args, 'true'], { stdio: 'ignore' });
  } catch (error) {
    if (process.env.CI) throw error;
    context.skip('this system does not allow private namespaces');
  }
}
