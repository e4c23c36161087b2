import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { freePort } from '@agent-cpr/http';
import { shellQuote } from '@agent-cpr/proc';
import { ROOT } from '../../bundles.ts';
import type { Lab } from '../lab.ts';
import { baselineFile } from '../programs.ts';
import type { Starts } from './starts.ts';

/** Runs the script once for each slot, `atOnce` at most at a time, and resolves when all have exited. */
export type SpawnDirectly = (starts: Starts, slotsMs: number[], atOnce: number) => Promise<void>;

/** It has a process of its own, since one as large as the benchmark's would fork more slowly. */
export async function startDirectSpawner(lab: Lab): Promise<SpawnDirectly> {
  const port = await freePort();
  lab.start([process.execPath, baselineFile('direct.mjs'), String(port)]);
  const post = (body: object): Promise<Response> =>
    fetch(`http://127.0.0.1:${port}/`, { method: 'POST', body: JSON.stringify(body) });
  await lab.waitFor('the direct spawner', () => post({ slotsMs: [], atOnce: 0 }));
  return async ({ command }, slotsMs, atOnce) => {
    await post({ command, slotsMs, atOnce });
  };
}

/** Starts a timer in a throwaway user manager. Returns false, and says why, where the machine cannot run one. */
export async function startSystemdTimer(lab: Lab, starts: Starts, phaseMs: number, everyMs: number): Promise<boolean> {
  const manager = [join(ROOT, 'scripts/user-manager'), 'run', '--'] as const;
  const trial = spawnSync(manager[0], [...manager.slice(1), 'true'], { encoding: 'utf8' });
  if (trial.status !== 0) {
    console.error(`No systemd timer is measured. ${trial.error?.message ?? trial.stderr.trim()}`);
    return false;
  }
  const timer = [
    ...['systemd-run', '--user', `--on-calendar=*:*:${phaseMs / 1000}/${everyMs / 1000}`],
    ...['--timer-property=AccuracySec=1ms', '--property=StartLimitIntervalSec=0', '--setenv=LANG=C.UTF-8'],
    // systemd would expand a lone $ itself.
    ...starts.command.map((word) => word.split('$').join('$$')),
  ];
  const pid = lab.start([...manager, 'sh', '-c', `${timer.map(shellQuote).join(' ')} && exec sleep infinity`]);
  lab.onClose(() => lab.stop(pid));
  return lab.waitFor('the systemd timer', () => Promise.resolve(starts.read().length > 0));
}
