import { setTimeout as sleep } from 'node:timers/promises';
import { MeshError, requireAgentName } from '@agent-cpr/protocol';
import type { Census } from './fleet/census.ts';
import { expectedHere, FleetMemory } from './fleet/memory.ts';
import { Survey, type Ping } from './fleet/survey.ts';
import type { Fleet, FleetOptions, WatchFleetOptions } from './fleet/types.ts';
import { serverLost, type Mesh } from './mesh.ts';

const DEADLINE_MS = 2000;
/** A daemon answers a roll call within 100 ms. */
const QUIET_MS = 250;
/** Unasked, it beats at least every 5 seconds. */
const WHOLE_PERIOD_MS = 5500;
const LOOK_EVERY_MS = 25;
const SERVER_WAIT_MS = 5000;
const WATCH = { everyMs: 500, pingEveryMs: 30_000, saveEveryMs: 60_000 };

/** Every agent that answers a roll call, and every one that should have. */
export async function readFleet(mesh: Mesh, ping: Ping, options: FleetOptions = {}): Promise<Fleet> {
  for await (const fleet of watchFleet(mesh, ping, options)) return fleet;
  throw serverLost(mesh);
}

/** The fleet after a roll call, and then twice a second until `signal` aborts or the client is closed. */
export async function* watchFleet(mesh: Mesh, ping: Ping, options: WatchFleetOptions = {}): AsyncGenerator<Fleet> {
  const { timeoutMs = DEADLINE_MS, expect = [], signal } = options;
  checkOptions(timeoutMs, expect);
  const memory = new FleetMemory(mesh.config);
  const [here] = await Promise.all([expectedHere(mesh.config), memory.load()]);
  const survey = new Survey(mesh, ping);
  try {
    for (const name of [...expect, ...here]) survey.census.expect(name);
    if (!(await takeRollCall(survey, timeoutMs))) throw serverLost(mesh);
    let savedAtMs = -Infinity;
    while (!signal?.aborted && !mesh.connection.isClosed()) {
      memory.remind(survey.census);
      if (performance.now() - savedAtMs > WATCH.saveEveryMs) {
        savedAtMs = performance.now();
        await memory.save(survey.census);
      }
      yield survey.fleet();
      await sleep(WATCH.everyMs, undefined, { signal }).catch(() => undefined);
      if (!signal?.aborted && (await survey.confirm())) survey.pingUnheard(timeoutMs, WATCH.pingEveryMs);
    }
    await memory.save(survey.census);
  } finally {
    survey.stop();
  }
}

function checkOptions(timeoutMs: number, expect: readonly string[]): void {
  if (!(timeoutMs >= 1)) throw new MeshError('usage', 'timeoutMs must be 1 or more.');
  expect.forEach(requireAgentName);
}

/** Returns whether the server answered throughout. */
async function takeRollCall(survey: Survey, timeoutMs: number): Promise<boolean> {
  const { census, hearing } = survey;
  survey.callRoll();
  if (!(await survey.confirm(SERVER_WAIT_MS))) return false;
  const startMs = performance.now();
  for (;;) {
    await sleep(LOOK_EVERY_MS);
    if (!(await survey.confirm(SERVER_WAIT_MS))) return false;
    const leastMs = survey.isRollCallRefused ? WHOLE_PERIOD_MS : 0;
    const waitedMs = hearing.confirmedAtMs - startMs;
    if (waitedMs >= Math.max(timeoutMs, leastMs)) return true;
    if (waitedMs < QUIET_MS) continue;
    survey.pingUnheard(timeoutMs, Infinity);
    const isQuiet = hearing.confirmedAtMs - census.newsAtMs >= QUIET_MS;
    if (isQuiet && waitedMs >= leastMs && isComplete(census)) return true;
  }
}

/** Whether more waiting could tell no more. */
function isComplete({ entries }: Census): boolean {
  const isAccountedFor = [...entries.values()].map(({ sightings, pong }) => {
    const beat = sightings.at(-1)?.beat;
    return beat ? beat.gateway !== null || beat.leaving !== undefined : pong === 'gone' || pong === 'older';
  });
  return entries.size > 0 && isAccountedFor.every(Boolean);
}
