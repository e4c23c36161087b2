import type { Jobs } from '@agent-cpr/calls';
import { readHermesEntries } from '@agent-cpr/jobs';
import { doubleRunOf, type Twins } from './twin.ts';

/** A warning for each of these twins that runs on both sides. */
export async function doubleRunsIn({ home, twins }: Twins, host: string, onMesh: Jobs): Promise<string[]> {
  // A file that cannot be read is reported with the home's jobs.
  const read = await readHermesEntries(home, { host }).catch(() => undefined);
  return twins.flatMap((twin) => {
    const entry = read?.entries.find(({ id }) => id === twin.id);
    return entry ? doubleRunOf(entry.source, twin, onMesh) : [];
  });
}
