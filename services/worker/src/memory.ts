import { JOB_LIMITS, runResultSchema, type Order, type RunResult } from '@agent-cpr/calls';
import { isNewerFormat } from '@agent-cpr/files';
import { parseJson } from '@agent-cpr/protocol';
import * as z from 'zod';

const FORMAT = 1;
/** How many starts, and how many deliveries, are remembered. */
export const RECENT_MAX = 20_000;

const startSchema = z.object({
  run: z.string(),
  number: z.number(),
  attempt: z.number(),
  at: z.string(),
  runAs: z.string().optional(),
  callsModel: z.boolean(),
  isTeam: z.boolean().optional(),
  /** That of the worker which started it. */
  life: z.string().optional(),
});

const entrySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('claim'), token: z.string(), job: z.string() }),
  z.object({ kind: z.literal('start'), token: z.string(), job: z.string(), start: startSchema }),
  z.object({ kind: z.literal('result'), result: runResultSchema }),
  z.object({ kind: z.literal('closed'), token: z.string() }),
  z.object({ kind: z.enum(['started', 'delivered']), keys: z.array(z.string()) }),
]);
export type Entry = z.infer<typeof entrySchema>;

/** A claim, from before it is made until its result is stored. */
export interface OpenClaim {
  job: string;
  start?: z.infer<typeof startSchema>;
  result?: RunResult;
}

/** What a worker must still know after a restart. */
export interface Memory {
  /** By token. */
  open: Map<string, OpenClaim>;
  started: Set<string>;
  delivered: Set<string>;
}

export const emptyMemory = (): Memory => ({ open: new Map(), started: new Set(), delivered: new Set() });

function startKey(job: string, { run, attempt }: { run: string; attempt: number }): string {
  return `${job} ${run} ${attempt}`;
}

/** Whether this attempt was started here, or a later one, which shows that another worker made this one. */
export function hasStarted(
  { started }: Memory,
  { job, run, attempt }: Pick<Order, 'job' | 'run' | 'attempt'>,
): boolean {
  for (let later = attempt; later <= JOB_LIMITS.retries + 1; later += 1)
    if (started.has(startKey(job, { run, attempt: later }))) return true;
  return false;
}

export function applyEntry(memory: Memory, entry: Entry): void {
  switch (entry.kind) {
    case 'claim':
      return void memory.open.set(entry.token, { job: entry.job });
    case 'start':
      memory.open.set(entry.token, { job: entry.job, start: entry.start });
      return remember(memory.started, [startKey(entry.job, entry.start)]);
    case 'result':
      return void memory.open.set(entry.result.token, { job: entry.result.job, result: entry.result });
    case 'closed':
      return void memory.open.delete(entry.token);
    case 'started':
    case 'delivered':
      return remember(memory[entry.kind], entry.keys);
  }
}

function remember(recent: Set<string>, keys: readonly string[]): void {
  for (const key of keys) recent.add(key);
  for (const oldest of recent) {
    if (recent.size <= RECENT_MAX) return;
    recent.delete(oldest);
  }
}

/** The fewest entries that give this memory again. */
export function entriesOf({ open, started, delivered }: Memory): Entry[] {
  return [
    { kind: 'started', keys: [...started] },
    { kind: 'delivered', keys: [...delivered] },
    ...[...open].map(([token, { job, start, result }]): Entry => {
      if (result) return { kind: 'result', result };
      return start ? { kind: 'start', token, job, start } : { kind: 'claim', token, job };
    }),
  ];
}

/** The line break is in front, to part this line from half a line that a full disk may have left. */
export function lineOf(entry: Entry): string {
  return `\n${JSON.stringify({ format: FORMAT, ...entry })}`;
}

export function readEntries(text: string): { entries: Entry[]; damaged: number; isNewer: boolean } {
  const values = text.split('\n').flatMap((line) => (line.trim() ? [parseJson(line)] : []));
  const entries = values.flatMap((value) => entrySchema.safeParse(value).data ?? []);
  const isNewer = values.some((value) => isNewerFormat(value, FORMAT));
  return { entries, damaged: values.length - entries.length, isNewer };
}
