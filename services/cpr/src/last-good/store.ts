import { basename, join } from 'node:path';
import { readText, RecordFile, statIfPresent, writeAtomically } from '@agent-cpr/files';
import { isSameProcess, type ProcessId } from '@agent-cpr/proc';
import * as z from 'zod';
import type { Agent } from '../agent.ts';
import type { Observation } from '../gateway/observer.ts';

const FILE_BYTES_MAX = 1024 * 1024;
/** The kernel counts a process's start in hundredths of a second. */
const CLOCK_SLACK_MS = 20;

/** Stands for the text of a file that is there but cannot be read, so that it counts as changed. */
const UNREADABLE = '\0';

const manifestSchema = z.object({
  savedMs: z.number(),
  files: z.array(z.object({ path: z.string(), exists: z.boolean() })),
});

/** One config file, then and now. Undefined text means that there was no such file. */
export interface ConfigVersions {
  path: string;
  /** Where the good version is kept. */
  copy: string;
  good: string | undefined;
  current: string | undefined;
}

const folderOf = ({ state }: Agent): string => join(state.folder, 'last-good');
const copyOf = (agent: Agent, path: string): string => join(folderOf(agent), 'files', basename(path));
const manifestOf = (agent: Agent): RecordFile<z.infer<typeof manifestSchema>> =>
  new RecordFile(join(folderOf(agent), 'manifest.json'), manifestSchema);
const textOf = async (path: string): Promise<string | undefined> => (await readText(path, FILE_BYTES_MAX))?.text;

/** The config files that differ from when the gateway last ran healthy. Undefined when no such time is known. */
export async function changedFiles(agent: Agent): Promise<ConfigVersions[] | undefined> {
  const watched = agent.gateway.program.configFiles();
  const saved = (await manifestOf(agent).read())?.files.filter(({ path }) => watched.includes(path));
  if (!saved?.length) return undefined;
  const versions = await Promise.all(
    saved.map(async ({ path, exists }) => {
      const copy = copyOf(agent, path);
      const good = exists ? await textOf(copy) : undefined;
      // A lost copy must not read as "there was no such file".
      return exists && good === undefined
        ? []
        : [{ path, copy, good, current: await textOf(path).catch(() => UNREADABLE) }];
    }),
  );
  return versions.flat().filter(({ good, current }) => good !== current);
}

/** Keeps a copy of the config with which a process has run well, once for each process. */
export class LastGoodKeeper {
  readonly #agent: Agent;
  #considered: ProcessId | undefined;

  constructor(agent: Agent) {
    this.#agent = agent;
  }

  async consider({ live, state }: Observation): Promise<void> {
    const agent = this.#agent;
    const { watch, gateway } = agent.config;
    const provenAfterMs = Math.max(watch.everyMs * watch.failures, 2 * gateway.stableForMs);
    if (!live || live.ageMs < provenAfterMs || isSameProcess(live.process, this.#considered)) return;
    const changed = await changedFiles(agent);
    // With a platform down it is better than nothing, but replaces nothing.
    if (state !== 'running' && changed) return;
    this.#considered = live.process;
    if (changed?.length === 0) return;

    const paths = agent.gateway.program.configFiles();
    const files = await Promise.all(
      paths.map(async (path) => ({
        path,
        bytes: (await readText(path, FILE_BYTES_MAX))?.bytes,
        stats: await statIfPresent(path),
      })),
    );
    // A file edited since the start is not the one that this process runs on.
    const startedMs = Date.now() - live.ageMs + CLOCK_SLACK_MS;
    if (files.length === 0 || files.some(({ stats }) => stats && stats.ctimeMs > startedMs)) return;
    // Hermes runs on its defaults when its config is broken, and looks well enough.
    if (
      (await agent.gateway.program.configFaults(agent.gateway.observer.surroundings.env)).some(
        ({ blocksStart }) => blocksStart,
      )
    )
      return;
    for (const { path, bytes } of files) if (bytes) await writeAtomically(copyOf(agent, path), bytes);
    await manifestOf(agent).write({
      savedMs: Date.now(),
      files: files.map(({ path, bytes }) => ({ path, exists: bytes !== undefined })),
    });
  }
}
