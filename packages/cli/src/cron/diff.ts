import { isDeepStrictEqual } from 'node:util';
import type { Applied, JobChange, Jobs } from '@agent-cpr/client';
import { counted, isRecord } from '@agent-cpr/protocol';
import { clean, indent, labelled, roomOn, type Style } from '../style.ts';
import { timeLines, zoneHint } from './words.ts';

const TIMING_KEYS = ['schedule', 'timezone', 'repeat', 'paused'];

/** A field of a job, with a text of several lines set below its key. */
export function fieldLines(key: string, value: unknown): string[] {
  if (key === 'team' && isRecord(value)) return blockLines(key, value);
  const text = clean(valueText(value)).trimEnd();
  return text.includes('\n') ? [`${key}:`, ...indent([text])] : [`${key}: ${text}`];
}

function blockLines(key: string, block: Record<string, unknown>): string[] {
  const lines = Object.entries(block).flatMap(([name, value]) =>
    isRecord(value) ? blockLines(clean(name), value) : fieldLines(quoted(clean(name)), value),
  );
  return [`${key}:`, ...indent(lines)];
}

/** A team is compared value by value, so that a new model shows as one line. */
function narrowed({ key, before, after }: JobChange['fields'][number]): JobChange['fields'] {
  if (!/^team\b/.test(key) || !isRecord(before) || !isRecord(after)) return [{ key, before, after }];
  return Object.keys({ ...before, ...after })
    .filter((name) => !isDeepStrictEqual(before[name], after[name]))
    .flatMap((name) => narrowed({ key: `${key}.${clean(name)}`, before: before[name], after: after[name] }));
}

/** To YAML, a leading star is an alias. */
const quoted = (text: string): string => (text.startsWith('*') ? JSON.stringify(text) : text);

function valueText(value: unknown): string {
  if (typeof value === 'string') return value;
  return Array.isArray(value) ? `[${value.map((item) => quoted(String(item))).join(', ')}]` : JSON.stringify(value);
}

export function appliedLines({ changes, counts }: Applied, jobs: Jobs, isDryRun: boolean, style: Style): string[] {
  const total = counts.added + counts.changed + counts.removed;
  if (total === 0) return [`Nothing to change: ${counted(counts.unchanged, 'job')} as given.`];
  const more = total > changes.length ? [`And ${counted(total - changes.length, 'more change')}.`, ''] : [];
  const tally = Object.entries(counts).flatMap(([kind, count]) => (count > 0 ? `${count} ${kind}` : []));
  return [
    ...changes.flatMap((change) => [...changeLines(change, jobs, style), '']),
    ...more,
    isDryRun ? `Dry run, nothing was changed. It would be: ${tally.join(', ')}.` : `Applied: ${tally.join(', ')}.`,
  ];
}

function changeLines(change: JobChange, jobs: Jobs, style: Style): string[] {
  const mark = { added: style.green('+'), changed: style.yellow('~'), removed: style.red('-') }[change.change];
  const fields = change.fields.flatMap(narrowed).flatMap(({ key, before, after }) => {
    if (change.change === 'added') return fieldLines(key, after);
    return [
      ...(before === undefined ? [] : fieldLines(key, before).map((line) => style.red(`- ${line}`))),
      ...(after === undefined ? [] : fieldLines(key, after).map((line) => style.green(`+ ${line}`))),
    ];
  });
  const title = `${mark} ${style.bold(clean(change.name))} ${style.dim(change.change)}`;
  return [title, ...indent([...fields, ...timingLines(change, jobs, style)], '    ')];
}

function timingLines({ name, fields, in_words, next_times = [] }: JobChange, jobs: Jobs, style: Style): string[] {
  const job = jobs[name];
  if (!job || in_words === undefined || !fields.some(({ key }) => TIMING_KEYS.includes(key))) return [];
  const hint = zoneHint(job, (zone) => `set timezone: ${zone}`);
  return [
    style.cyan(`${job.paused ? 'Paused. Once resumed, it runs' : 'Runs'} ${clean(in_words)}`),
    ...indent(job.paused ? [] : timeLines(next_times, job.timezone, style)),
    ...(hint ? labelled(`${style.yellow('note:')} `, hint, roomOn(process.stdout, 4)) : []),
  ];
}
