import { loadConfig, type ConfigFlags } from '@agent-cpr/config';
import * as z from 'zod';
import { AdoptionRecord } from './record.ts';

const serverChange = z.object({
  kind: z.literal('services'),
  detail: z.object({ name: z.string(), changesServer: z.literal(true) }),
});

/** The agent's name, if a move that is not undone took it off the older daemon's server. */
export async function nameOnNewServer(flags: ConfigFlags): Promise<string | undefined> {
  const record = await loadConfig(flags)
    .then(({ paths }) => AdoptionRecord.open(paths))
    .catch(() => undefined);
  return record?.entries.flatMap((entry) => serverChange.safeParse(entry).data?.detail.name ?? []).at(-1);
}
