import { basename, dirname, resolve } from 'node:path';
import type { Job, Jobs } from '@agent-cpr/calls';
import { statIfPresent } from '@agent-cpr/files';
import { isName, isRecord, MeshError, NAME_RULE, shortened } from '@agent-cpr/protocol';
import { createRedactor } from '@agent-cpr/redact';
import { cyclesIn } from '../pipelines.ts';
import { convertJob } from './convert.ts';
import { missingParts, readHome, type Home } from './home.ts';
import { nameGiver } from './names.ts';
import { jobsFileOf, readHermesJobs, textOf, textsOf, type HermesJob } from './records.ts';

const CONTEXTS_MAX = 20;
const ID_CHARS_MAX = 200;
const NOTE_CHARS_MAX = 1000;

export interface HermesImport {
  jobs: Jobs;
  /** The last holds the commands that pause these jobs in Hermes, unless all are paused there. */
  warnings: string[];
  /** Hermes' id of each job, by its new name. */
  hermesIds: Record<string, string>;
  home: string;
}

/** One job of Hermes, and what it would be on the mesh. */
export type HermesEntry = { name: string; id: string | undefined; source: HermesJob } & (
  { job: Job; notes: string[]; contextIds: string[] } | { leftOut: string }
);
export type ConvertedEntry = Extract<HermesEntry, { job: Job }>;

interface ImportOptions {
  host: string;
  home?: string | undefined;
  nowMs?: number;
}

/** Reads a jobs.json, or the one in the home that `file` names, and changes nothing. A job that cannot run is left out. */
export async function importHermesJobs(file: string, options: ImportOptions): Promise<HermesImport> {
  const { entries, home } = await readHermesEntries(file, options);
  const imported = entries.filter((entry) => 'job' in entry);
  const warnings = [...home.warnings, ...entries.flatMap(warningsOf), ...linkContexts(imported)];
  const commands = imported.flatMap(({ id, job }) => (id && !job.paused ? `  ${home.pauseCommand(id)}` : []));
  if (commands.length > 0)
    warnings.push(
      [`Each job runs in both places until you pause it in Hermes. On ${options.host}, run:`, ...commands].join('\n'),
    );
  return {
    jobs: Object.fromEntries(imported.map(({ name, job }) => [name, job])),
    warnings,
    hermesIds: Object.fromEntries(imported.flatMap(({ name, id }) => (id ? [[name, id]] : []))),
    home: home.path,
  };
}

/** The jobs still lack their `context_from`, which depends on which of them are taken: see `linkContexts`. */
export async function readHermesEntries(
  file: string,
  { host, home: statedHome, nowMs = Date.now() }: ImportOptions,
): Promise<{ entries: HermesEntry[]; home: Home }> {
  if (!isName(host)) throw new MeshError('usage', `A host is a worker's name: ${NAME_RULE}.`);
  const path = (await statIfPresent(file))?.isDirectory() ? jobsFileOf(file) : file;
  const sources = (await readHermesJobs(path)).map((entry) => (isRecord(entry) ? entry : {}));
  const home = await readHome(statedHome ?? homeAround(path));
  const redactor = createRedactor(home.secrets);
  // Hermes names a job after the start of its prompt, which may hold a secret.
  const wanted = sources.map(({ name }) => redactor.text((textOf(name) ?? '').slice(0, 200)));
  const giveName = nameGiver(wanted);
  const entries: HermesEntry[] = [];
  for (const [index, source] of sources.entries()) {
    const [id, oldName = ''] = [textOf(source.id)?.slice(0, ID_CHARS_MAX), wanted[index]];
    const name = giveName(oldName, id ?? String(index + 1));
    const converted = convertJob(source, { host, home, nowMs });
    if ('leftOut' in converted) {
      entries.push({ name, id, source, ...converted });
      continue;
    }
    const { job, notes } = converted;
    if (name !== oldName) notes.unshift(`renamed from ${JSON.stringify(oldName)}, to be valid and unique.`);
    if (!id && !job.paused) notes.push('it has no id, so take it out of jobs.json by hand, or it runs in both places.');
    notes.push(...(await missingParts(job, home)));
    entries.push({ name, id, source, job, notes, contextIds: textsOf(source.context_from) });
  }
  return { entries, home };
}

export function warningsOf(entry: HermesEntry): string[] {
  if ('leftOut' in entry) return [`${entry.name}: left out. ${shortened(entry.leftOut, NOTE_CHARS_MAX)}`];
  return entry.notes.map((note) => `${entry.name}: ${shortened(note, NOTE_CHARS_MAX)}`);
}

function homeAround(file: string): string {
  const folder = dirname(resolve(file));
  if (basename(folder) === 'cron') return dirname(folder);
  throw new MeshError('usage', `${file} is not in a Hermes home's cron folder, so its home is not known.`, {
    nextStep: 'Name the home with --hermes-home.',
  });
}

/** Fills in `context_from`, and returns a warning for each link that is dropped. `earlier` are on the mesh already. */
export function linkContexts(
  imported: ConvertedEntry[],
  earlier: readonly { id: string; name: string }[] = [],
): string[] {
  const warnings: string[] = [];
  const names = new Map([...earlier, ...imported].map(({ id, name }) => [id, name]));
  for (const { name, job, contextIds } of imported)
    for (const id of contextIds) {
      const [upstream, linked] = [id === 'self' ? name : names.get(id), job.context_from ?? []];
      if (upstream && linked.length < CONTEXTS_MAX) job.context_from = [...linked, upstream];
      else {
        const why = upstream ? `a job may have ${CONTEXTS_MAX}` : 'that job is not imported';
        warnings.push(`${name}: its context from ${id.slice(0, 64)} is dropped, because ${why}.`);
      }
    }
  const jobs = new Map(imported.map(({ name, job }) => [name, job]));
  for (let cycles = cyclesIn(jobs); cycles.length > 0; cycles = cyclesIn(jobs))
    for (const cycle of cycles) {
      const [upstream = '', name = ''] = [cycle[0], cycle.at(-1)];
      const job = jobs.get(name) ?? {};
      job.context_from = job.context_from?.filter((other) => other !== upstream);
      warnings.push(`${name}: its context from ${upstream} is dropped, because the two depend on each other.`);
    }
  return warnings;
}
