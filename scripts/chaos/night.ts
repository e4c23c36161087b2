import { sleep } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import { jobs } from './clients/jobs.ts';
import { messages } from './clients/messages.ts';
import { insist, Owner, type Workload } from './clients/owner.ts';
import { page } from './clients/page.ts';
import { recovery } from './clients/recovery.ts';
import { reports } from './clients/reports.ts';
import { servers } from './clients/servers.ts';
import { team } from './clients/team.ts';
import type { Evidence, Injected } from './evidence.ts';
import { inject } from './faults.ts';
import { RAISED_RESTART_BUDGET, sabotage } from './sabotage.ts';
import { describeFault, type Fault } from './schedule.ts';
import { RESTART_BUDGET } from './settings.ts';
import { World } from './world/world.ts';

/** Longer than the restart budget's window, after which a gateway that was given up is tried again. */
const SETTLE_MS = 150_000;
/** Pings before the first fault, and after the last. */
const CALM_MS = 5000;

const say = (text: string): void => console.error(`${new Date().toISOString()} ${text}`);

/** Builds the world in `folder`, uses the mesh while the faults come, and gathers what the checker needs. */
export async function passNight(folder: string, schedule: Fault[], isSabotaged: boolean): Promise<Evidence> {
  say('Building three hosts.');
  const world = new World(folder);
  await world.build(isSabotaged ? RAISED_RESTART_BUDGET : RESTART_BUDGET.restarts);
  const owner = await Owner.logIn(world.ownerHome);
  const workloads = [
    ...[servers(owner), recovery(owner), jobs(owner, world.witness), await team(owner, world)],
    ...[messages(owner), reports(owner, world.outside), page(owner)],
  ];
  for (const workload of workloads) await insist(async () => workload.prepare?.(), SETTLE_MS);
  const broken = await failedProofs(workloads);
  if (broken.length > 0) throw new Error(`The mesh does not work even without faults.\n${broken.join('\n')}`);

  const duskMs = Date.now();
  const night = new AbortController();
  const using = workloads.flatMap(({ steps }) => steps.map((step) => owner.repeat(step, night.signal)));
  await sleep(CALM_MS);
  const [faults] = await Promise.all([injectAll(world, schedule), isSabotaged && sabotage(world, owner)]);
  await sleep(CALM_MS);
  night.abort();
  await Promise.all(using);

  say('The faults are over. Waiting for the mesh to work again.');
  const dawnMs = Date.now();
  const unhealed = await failedProofs(workloads);
  const patienceMs = isSabotaged ? CALM_MS : SETTLE_MS;
  for (const workload of workloads)
    await insist(async () => workload.readBack?.(), patienceMs).catch((error: unknown) => say(messageOf(error)));
  const processesLeft = await world.shutDown();
  for (const log of world.logs()) owner.hear('log', log);
  return { duskMs, dawnMs, faults, told: owner.told, truth: { ...(await world.truth()), unhealed, processesLeft } };
}

function injectAll(world: World, schedule: Fault[]): Promise<Injected[]> {
  return Promise.all(
    schedule.map(async (fault, index) => {
      await sleep(fault.atMs);
      say(`${index + 1}/${schedule.length} ${describeFault(fault)}, for ${fault.lastsMs} ms`);
      return inject(world, fault);
    }),
  );
}

async function failedProofs(workloads: Workload[]): Promise<string[]> {
  const tries = workloads
    .flatMap(({ proofs }) => Object.entries(proofs))
    .map(([name, proof]) =>
      insist(proof, SETTLE_MS).then(
        () => [],
        (error: unknown) => [`Not working: ${name}. ${messageOf(error)}`],
      ),
    );
  return (await Promise.all(tries)).flat();
}
