import { userInfo } from 'node:os';
import { connectWith, type Client } from '@agent-cpr/client';
import { callerSettings, type Config } from '@agent-cpr/config';
import { DOCTOR, type TeamFacts } from '../facts.ts';
import { observe } from './observe.ts';

/** A worker starts each of a team's CLIs, which takes longer than any other probe. */
const WORKER_WAIT_MS = 60_000;
const TEAMS_MAX = 20;

/** `givenMs` is the user's own limit, if any. */
export async function probeTeams(config: Config, timeoutMs: number, givenMs?: number): Promise<TeamFacts[]> {
  const client = await connectWith(
    { name: DOCTOR, nats: callerSettings(config) },
    { reconnect: false, connectTimeoutMs: timeoutMs },
  );
  const waitMs = givenMs ?? WORKER_WAIT_MS;
  const factsOf = async ({ cron, team }: Client, job: string): Promise<TeamFacts> => {
    const { host, run_as } = (await cron.show(job, { timeoutMs })).spec;
    return {
      job,
      host: host ?? '',
      sharesUser: run_as === undefined || (host === config.name && run_as === userInfo().username),
      checks: await observe(waitMs, async () => (await team.probe(job, { timeoutMs: waitMs })).checks),
    };
  };
  try {
    const teams = await client.team.status(undefined, { timeoutMs });
    return await Promise.all(teams.slice(0, TEAMS_MAX).map(({ job }) => factsOf(client, job)));
  } finally {
    await client.close();
  }
}
