import type { Jobs } from '@agent-cpr/calls';
import type { Site } from './mover.ts';

/** Leaves room for a number. */
const STEM_CHARS_MAX = 58;
const ASK_MS = 3000;

/** None where no mesh answers yet. A move looks again once one does. */
export function jobsOnMesh({ client, timeoutMs }: Pick<Site, 'client' | 'timeoutMs'>): Promise<Jobs> {
  return client.cron.export({ timeoutMs: timeoutMs ?? ASK_MS }).catch(() => ({}));
}

export async function lastSlotOf(job: string, { client, timeoutMs }: Site): Promise<string | undefined> {
  return (await client.cron.runs(job, { limit: 1, timeoutMs }))[0]?.slot;
}

/** Takes the wanted name, or else one that ends in the host's. */
export function freeName(wanted: string, host: string, taken: Set<string>): string {
  const stem = `${wanted}-${host}`.slice(0, STEM_CHARS_MAX);
  let name = wanted;
  for (let count = 1; taken.has(name); count++) name = count === 1 ? stem : `${stem}-${count}`;
  taken.add(name);
  return name;
}
