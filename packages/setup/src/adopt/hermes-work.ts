import { existsSync } from 'node:fs';
import { readGatewayRecords } from '@agent-cpr/hermes';
import { jobsFileOf, readHermesEntries } from '@agent-cpr/jobs';
import { pollUntil } from '@agent-cpr/proc';
import { counted, formatDuration, MeshError } from '@agent-cpr/protocol';
import { RUNS_EVERY_MS, RUNS_WAIT_MS, whileHermesWaits } from './handover.ts';
import type { Site } from './mover.ts';
import { seemsToRun } from './twin.ts';

/** A run of the gateway's first tick must still fall after its start, which is known only to the second. */
const START_SLACK_MS = 10_000;

/**
 * Does the work at a moment when the gateway has no turn and no cron run in hand, and lets it start no run meanwhile.
 * The wait itself does not hold the ticker, since Hermes passes over a slot that is late.
 */
export async function whenHermesIsIdle<Result>(home: string, site: Site, work: () => Promise<Result>): Promise<Result> {
  const { timeoutMs = RUNS_WAIT_MS, config, isForced } = site;
  if (isForced) return work();
  let inHand: string[] = [];
  const isIdle = async (): Promise<boolean> => {
    const found = await workInHermes(home, site);
    if (found.length > 0 && inHand.length === 0)
      site.say(`Waiting up to ${formatDuration(timeoutMs)} for Hermes, which seems busy with ${found.join(' and ')}.`);
    if (found.length > 0) inHand = found;
    return found.length === 0;
  };
  const workIfIdle = async (): Promise<false | { result: Result }> => (await isIdle()) && { result: await work() };
  const attempt = async (): Promise<false | { result: Result }> =>
    existsSync(jobsFileOf(home)) ? (await isIdle()) && whileHermesWaits(home, site, workIfIdle) : workIfIdle();
  const done = await pollUntil(attempt, timeoutMs, RUNS_EVERY_MS);
  if (done) return done.result;
  throw new MeshError('busy', `Hermes still seems busy with ${inHand.join(' and ')}, which its restart would end.`, {
    nextStep: `Try again later, or first run \`cpr restart-gateway ${config.name} --confirm\`.`,
  });
}

async function workInHermes(home: string, { client, config, timeoutMs }: Site): Promise<string[]> {
  const { pid, uptime_s } = (await client.status(config.name, {}, { timeoutMs })).gateway;
  if (pid === null) return [];
  const nowMs = Date.now();
  const startedMs = nowMs - (uptime_s ?? Infinity) * 1000 - START_SLACK_MS;
  const { state } = await readGatewayRecords(home);
  const turns = state?.claim?.pid === pid ? state.activeTurns : 0;
  // Hermes runs nothing from a file that is missing or damaged.
  const read = await readHermesEntries(home, { host: config.name }).catch(() => undefined);
  const runs = read?.entries.filter((one) => 'job' in one && seemsToRun(one.source, one.job, nowMs, startedMs)) ?? [];
  return [...(turns > 0 ? [counted(turns, 'chat turn')] : []), ...runs.map(({ name }) => `a run of ${name}`)];
}
