import { join } from 'node:path';
import { agentStateFolder, rosterNames } from '@agent-cpr/config';
import { RecordFile, statIfPresent } from '@agent-cpr/files';
import * as z from 'zod';
import type { MeshConfig } from '../mesh.ts';
import type { Census } from './census.ts';
import { traceOf } from './rows.ts';

const REMEMBERED_MAX = 1000;
const DATE_MS_MAX = 8.64e15;

const traceSchema = z.object({
  seenAtMs: z.number().min(0).max(DATE_MS_MAX),
  left: z.enum(['stopped', 'shutdown']).optional(),
  version: z.string().max(64).optional(),
  host: z.string().max(255).optional(),
});
const memorySchema = z.object({ servers: z.string(), agents: z.array(z.tuple([z.string(), traceSchema])) });
type Memory = z.infer<typeof memorySchema>;

/** The agents that this host's own files name. */
export async function expectedHere(config: MeshConfig): Promise<string[]> {
  const { name, paths, namesGateway, watch } = config;
  const peers = Object.keys(config.peers ?? {});
  // A config that only says how to reach the server is that of an operator's laptop.
  const isConfigured = Boolean(namesGateway) || Boolean(watch?.heal);
  const runsDaemon = isConfigured || (paths && (await statIfPresent(agentStateFolder(paths.stateDir, name))));
  return [...(runsDaemon ? [name] : []), ...peers, ...(paths ? await rosterNames({ paths }) : [])];
}

/** When this host last heard each expected agent. It is only a cache: without it, a silent agent has no date. */
export class FleetMemory {
  readonly #file: RecordFile<Memory> | undefined;
  readonly #servers: string;
  #agents = new Map<string, z.infer<typeof traceSchema>>();

  constructor({ paths, nats }: MeshConfig) {
    this.#file = paths && new RecordFile(join(paths.cacheDir, 'fleet.json'), memorySchema);
    this.#servers = nats.servers.toSorted().join(',');
  }

  async load(): Promise<void> {
    const memory = await this.#file?.read();
    // The same name on another mesh is another agent.
    if (memory?.servers === this.#servers) this.#agents = new Map(memory.agents);
  }

  remind(census: Census): void {
    for (const [name, trace] of this.#agents) census.recall(name, trace);
  }

  async save(census: Census): Promise<void> {
    for (const [name, entry] of census.entries) {
      const { seenAtMs, ...rest } = traceOf(entry);
      if (entry.isExpected && seenAtMs !== undefined) this.#agents.set(name, { seenAtMs, ...rest });
    }
    const newest = [...this.#agents].sort(([, a], [, b]) => b.seenAtMs - a.seenAtMs).slice(0, REMEMBERED_MAX);
    if (newest.length > 0) await this.#file?.write({ servers: this.#servers, agents: newest });
  }
}
