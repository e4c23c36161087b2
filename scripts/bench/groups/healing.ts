import { pollUntil, sleep } from '@agent-cpr/proc';
import type { Figure } from '../figure.ts';
import type { Lab } from '../lab.ts';
import { startMesh, type Mesh } from '../mesh.ts';
import { superviseWithMonit, type Rules } from '../monit.ts';
import { startService, superviseWithDaemon, type Service } from '../service.ts';
import { median } from '../stats.ts';

const RULES: Rules = { everyS: 1, failures: 3, healthTimeoutS: 1, stopGraceS: 1 };
const FAULTS = [
  { name: 'killed', signal: 'SIGKILL', ratioMax: 0.5 },
  { name: 'frozen', signal: 'SIGSTOP', ratioMax: 0.7 },
  { name: 'hung', signal: 'SIGUSR2', ratioMax: undefined },
] as const;
const ROUNDS = 9;
/** Passed checks before each fault, so that neither supervisor is still busy with the last. */
const SETTLED_CHECKS = 4;
const PROBE_EVERY_MS = 10;
const HEALING_WAIT_MS = 60_000;

export async function healing(lab: Lab): Promise<Figure[]> {
  const mesh = await startMesh(lab);
  return Promise.all(FAULTS.map((fault) => compare(mesh, fault)));
}

async function compare(mesh: Mesh, { name, signal, ratioMax }: (typeof FAULTS)[number]): Promise<Figure> {
  const { lab } = mesh;
  const [ours, theirs] = await Promise.all([startService(lab, `${name}-cpr`), startService(lab, `${name}-monit`)]);
  const gateway = { health_timeout: `${RULES.healthTimeoutS}s`, stop_grace: `${RULES.stopGraceS}s` };
  superviseWithDaemon(mesh, ours, gateway, { every: `${RULES.everyS}s`, failures: RULES.failures });
  superviseWithMonit(lab, theirs, RULES);
  const [oursS, theirsS] = await Promise.all([medianOutageS(lab, ours, signal), medianOutageS(lab, theirs, signal)]);
  return {
    name: `${name} to healthy`,
    unit: 's',
    ours: oursS,
    baseline: { name: 'Monit', value: theirsS },
    goal: ratioMax && { of: 'ratio', is: 'at most', limit: ratioMax },
  };
}

async function medianOutageS(lab: Lab, service: Service, signal: NodeJS.Signals): Promise<number> {
  const outagesS: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const checked = (least: number) => async () => {
      const seen = await service.probe();
      return seen.checks >= least && seen;
    };
    const { pid, checks } = await lab.waitFor(`checks of ${service.name}`, checked(SETTLED_CHECKS));
    // The faults are spread evenly over the time between two checks.
    await lab.waitFor(`a check of ${service.name}`, checked(checks + 1), PROBE_EVERY_MS);
    await sleep(((round + 0.5) / ROUNDS) * RULES.everyS * 1000);

    const faultMs = performance.now();
    process.kill(pid, signal);
    const isReplaced = (): Promise<boolean> =>
      service.probe().then(
        (seen) => seen.pid !== pid,
        () => false,
      );
    if (!(await pollUntil(isReplaced, HEALING_WAIT_MS, PROBE_EVERY_MS)))
      throw new Error(`${service.name} was not healed after ${signal}.`);
    outagesS.push((performance.now() - faultMs) / 1000);
  }
  return median(outagesS);
}
