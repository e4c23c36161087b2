import { statIfPresent, tailLines } from '@agent-cpr/files';
import { withLoggedErrors } from '@agent-cpr/hermes';
import { journalOf, type Unit } from '@agent-cpr/proc';
import type { Gateway } from './gateway.ts';

const FAILURE_LINES_PER_SOURCE = 20;
/** A log that stopped this long before another did has been left behind. */
const OUTDATED_MS = 60_000;

export interface LogTail {
  lines: string[];
  source: string | null;
}

export interface LogMarks {
  atMs: number;
  sizes: Map<string, number>;
}

const ownFiles = ({ settings, program }: Gateway): string[] =>
  settings.logFile ? [settings.logFile] : program.logFiles();

/** The end of the gateway's own log, else of its unit's journal, else of what it printed. Not yet redacted. */
export async function readLog(gateway: Gateway, unit: Unit | undefined, count: number): Promise<LogTail> {
  const files = await Promise.all(ownFiles(gateway).map(async (path) => ({ path, stats: await statIfPresent(path) })));
  const written = files.flatMap(({ path, stats }) => (stats?.size ? { path, modifiedMs: stats.mtimeMs } : []));
  const newestMs = Math.max(...written.map(({ modifiedMs }) => modifiedMs));
  const own = written.find(({ modifiedMs }) => modifiedMs > newestMs - OUTDATED_MS);
  if (!own && unit) return { lines: await journalOf(unit, count), source: `the journal of ${unit.name}` };
  const path = own?.path ?? gateway.outputFile;
  const lines = await tailLines(path, count);
  const { settings } = gateway;
  const addsErrors = lines && own && settings.kind === 'hermes' && !settings.logFile;
  return {
    lines: addsErrors ? (await withLoggedErrors(settings.home, lines)).slice(-count) : (lines ?? []),
    source: lines ? path : null,
  };
}

export async function markLogs(gateway: Gateway): Promise<LogMarks> {
  const paths = [...ownFiles(gateway), gateway.outputFile];
  const sizes = await Promise.all(paths.map(async (path) => [path, (await statIfPresent(path))?.size ?? 0] as const));
  return { atMs: Date.now(), sizes: new Map(sizes) };
}

/** What every log gained since the marks: an early crash reaches only one of them. Not yet redacted. */
export async function readLogsSince(gateway: Gateway, unit: Unit | undefined, marks: LogMarks): Promise<string[]> {
  const tails = await Promise.all([
    ...[...marks.sizes].map(([path, size]) => tailLines(path, FAILURE_LINES_PER_SOURCE, size).catch(() => [])),
    unit ? journalOf(unit, FAILURE_LINES_PER_SOURCE, marks.atMs) : [],
  ]);
  const lines = [...new Set(tails.flatMap((tail) => tail ?? []))];
  return lines.length > 0
    ? lines
    : readLog(gateway, unit, FAILURE_LINES_PER_SOURCE).then(
        (tail) => tail.lines,
        () => [],
      );
}
