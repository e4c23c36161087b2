import { createHash } from 'node:crypto';
import { INTENTS, outsider, REASON_CHARS_MAX, TASK_LIMITS, type CallInput } from '@agent-cpr/calls';
import { parsePluginFile, type PluginEntry, type PluginFile } from './plugin-file.ts';

export type TaskRecord = CallInput<'record-tasks'>['tasks'][number];

export interface RecordOptions {
  /** Whose conversations they are. */
  agent: string;
  redact: (text: string) => string;
  /** A better name for a peer, by the plugin's name for it. */
  names?: ReadonlyMap<string, string>;
}

const NAME_CHARS_MAX = 200;
const LABEL_CHARS_MAX = 256;

/** The exchanges in one day's file. Each has an id that is the same at every import. */
export function recordsOfPluginFile(
  text: string,
  day: string,
  options: RecordOptions,
): { records: TaskRecord[]; problems: PluginFile['problems'] } {
  const { entries, problems } = parsePluginFile(text);
  const records: TaskRecord[] = [];
  const counts = new Map<string, number>();
  for (const entry of entries) {
    const at = `${day}T${entry.time}.000Z`;
    if (Number.isNaN(Date.parse(at)) || new Date(at).toISOString() !== at) {
      problems.push({ line: entry.line, message: `${day} ${entry.time} is no time, so the entry was left out.` });
      continue;
    }
    const key = JSON.stringify([options.agent, entry.peer, at, entry.id, entry.isInbound]);
    const position = counts.get(key) ?? 0;
    counts.set(key, position + 1);
    const id = `plugin-${createHash('sha256').update(`${key}${position}`).digest('hex').slice(0, 32)}`;
    const fitted = (said: string): string => {
      const safe = options.redact(said);
      if (safe.length > TASK_LIMITS.textChars)
        problems.push({ line: entry.line, message: `A text was cut to ${TASK_LIMITS.textChars} characters.` });
      return safe.slice(0, TASK_LIMITS.textChars);
    };
    records.push({ id, ...recordOf(entry, at, { ...options, redact: fitted }) });
  }
  return { records, problems };
}

function recordOf(entry: PluginEntry, at: string, { agent, redact, names }: RecordOptions): Omit<TaskRecord, 'id'> {
  const peer = outsider((names?.get(entry.peer) ?? entry.peer).slice(0, NAME_CHARS_MAX) || 'unknown');
  const { state, answer, reason } = outcomeOf(entry, redact);
  const id = entry.id.slice(0, LABEL_CHARS_MAX) || 'none';
  return {
    from: entry.isInbound ? peer : agent,
    to: entry.isInbound ? agent : peer,
    context: id,
    state,
    intent: INTENTS.find((intent) => intent === entry.intent?.toLowerCase()) ?? 'unknown',
    expected_action: 'reply',
    reply_to_task_id: entry.replyTo?.slice(0, LABEL_CHARS_MAX),
    messages: [
      { id: 'question', role: 'user', text: redact(entry.question), at },
      ...(answer === null ? [] : [{ id: 'answer', role: 'agent' as const, text: answer, at }]),
    ],
    answer,
    reason,
    labels: { plugin_task: id },
    created_at: at,
    updated_at: at,
  };
}

/** The plugin writes what became of a call where the peer's words would stand. */
function outcomeOf(
  { isInbound, reply }: PluginEntry,
  redact: RecordOptions['redact'],
): Pick<TaskRecord, 'state' | 'answer' | 'reason'> {
  if (reply === undefined || (!isInbound && /^\(waiting for reply(?:…|\.{3})\)$/.test(reply)))
    return { state: 'failed', answer: null, reason: 'No reply was recorded.' };
  if (!isInbound && reply === '(no text response)') return { state: 'completed', answer: null, reason: null };
  const error = isInbound ? undefined : /^\(error: (.*)\)$/s.exec(reply)?.[1];
  if (error !== undefined) return { state: 'failed', answer: null, reason: redact(error).slice(0, REASON_CHARS_MAX) };
  return { state: 'completed', answer: redact(reply), reason: null };
}
