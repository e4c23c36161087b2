import type { Figure } from '../figure.ts';
import { startDirectSpawner, startSystemdTimer } from '../jobs/baselines.ts';
import { applyProbes, startJobMesh, startLeader, startWorker } from '../jobs/mesh.ts';
import { latenessMs, Starts } from '../jobs/starts.ts';
import type { Lab } from '../lab.ts';
import { percentile } from '../stats.ts';

const SECONDS = 40;
const EVERY_MS = 200;
const SLOTS = (SECONDS * 1000) / EVERY_MS;
/** The sides take turns within each period. */
const PHASE_MS = { ours: 0, timer: 70, systemd: 130 };
const GOALS = [
  { percent: 50, excessMs: 10 },
  { percent: 99, excessMs: 25 },
];

export async function lateness(lab: Lab): Promise<Figure[]> {
  const mesh = await startJobMesh(lab, 'mesh');
  await startLeader(mesh);
  await startWorker(mesh);
  const spawnDirectly = await startDirectSpawner(lab);
  const [ours, timer, systemd] = [new Starts(lab, 'ours'), new Starts(lab, 'timer'), new Starts(lab, 'systemd')];
  const hasSystemd = await startSystemdTimer(lab, systemd, PHASE_MS.systemd, EVERY_MS);

  await applyProbes(mesh, ours, { everyMs: EVERY_MS, phaseMs: PHASE_MS.ours, repeat: SECONDS, overlap: 'queue' });
  const firstMs = Math.ceil(Date.now() / EVERY_MS) * EVERY_MS + PHASE_MS.timer;
  const slotsMs = Array.from({ length: SLOTS }, (_, index) => firstMs + index * EVERY_MS);
  await spawnDirectly(timer, slotsMs, SLOTS);
  const [oursMs, timerMs] = [latenessMs(await ours.all(SLOTS)), latenessMs(await timer.all(SLOTS))];
  // systemd does not tell the script its slot, so the latest one is assumed.
  const systemdMs = systemd
    .read()
    .filter(({ startMs }) => startMs >= firstMs)
    .map(({ startMs }) => (startMs - PHASE_MS.systemd) % EVERY_MS);

  return GOALS.flatMap(({ percent, excessMs }): Figure[] => {
    const row = {
      name: `slot due to script started, p${percent}`,
      unit: 'ms',
      ours: percentile(oursMs, percent),
    } as const;
    return [
      {
        ...row,
        baseline: { name: 'Node timer', value: percentile(timerMs, percent) },
        goal: { of: 'excess', is: 'at most', limit: excessMs },
      },
      ...(hasSystemd ? [{ ...row, baseline: { name: 'systemd timer', value: percentile(systemdMs, percent) } }] : []),
    ];
  });
}
