import { connectWith } from '@agent-cpr/client';
import type { Config } from '@agent-cpr/config';
import { doubleRunsIn } from '../../adopt/double-runs.ts';
import { AdoptionRecord } from '../../adopt/record.ts';
import { twinsSchema } from '../../adopt/twin.ts';
import { jobsOnMesh } from '../../adopt/vacancies.ts';
import type { Facts } from '../facts.ts';

export async function probeAdoption(
  config: Config,
  knowsServer: boolean,
  timeoutMs: number,
): Promise<Pick<Facts, 'isAdoptionUnfinished' | 'doubleRuns'>> {
  const record = await AdoptionRecord.open(config.paths).catch(() => undefined);
  if (!record?.entries.every(({ state }) => state === 'moved')) return { isAdoptionUnfinished: true };
  const moves = record.entries.flatMap(({ detail }) => twinsSchema.safeParse(detail).data ?? []);
  if (!knowsServer || moves.length === 0) return {};
  const client = await connectWith(config, { lazy: true });
  const onMesh = await jobsOnMesh({ client, timeoutMs }).finally(() => client.close());
  return { doubleRuns: (await Promise.all(moves.map((move) => doubleRunsIn(move, config.name, onMesh)))).flat() };
}
