import { availableParallelism } from 'node:os';
import { pollUntil } from '@agent-cpr/proc';
import type { Figure } from '../figure.ts';
import type { Lab } from '../lab.ts';
import { startMesh } from '../mesh.ts';
import { startService, superviseWithDaemon } from '../service.ts';

const CHECKS = 10_000;
const BUSY_LOOPS_PER_CORE = 2;
const WAIT_MS = 20 * 60_000;

/** Whether a healthy gateway is left alone on a loaded machine. Only the check interval differs from the defaults. */
export async function restraint(lab: Lab): Promise<Figure[]> {
  const mesh = await startMesh(lab);
  const service = await startService(lab, 'steady');
  for (let loop = 0; loop < BUSY_LOOPS_PER_CORE * availableParallelism(); loop++)
    lab.start(['/bin/sh', '-c', 'while :; do :; done']);
  superviseWithDaemon(mesh, service, {}, { every: '10ms' });

  // The gateway counts, since the daemon drops a check while earlier ones are still open.
  const checksByPid = new Map<number, number>();
  const checks = (): number => [...checksByPid.values()].reduce((sum, count) => sum + count, 0);
  const isDone = async (): Promise<boolean> => {
    const seen = await service.probe().catch(() => undefined);
    if (seen) checksByPid.set(seen.pid, seen.checks);
    return checks() >= CHECKS;
  };
  if (!(await pollUntil(isDone, WAIT_MS, 1000))) throw new Error(`Only ${checks()} checks were made.`);
  const restarts = service.starts() - 1;

  // A daemon that could not restart anything would also score none.
  const { pid } = await service.probe();
  process.kill(pid, 'SIGKILL');
  await lab.waitFor('the restart of a gateway that did die', async () => (await service.probe()).pid !== pid);
  const name = `restarts in ${checks().toLocaleString('en')} checks under load`;
  return [{ name, unit: '', ours: restarts, goal: { of: 'value', is: 'at most', limit: 0 } }];
}
