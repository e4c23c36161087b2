import { isAtRest, TASK_STATES, type TaskState } from '@agent-cpr/calls';
import { isRecord } from '@agent-cpr/protocol';
import { shownData } from '../guards/frame.ts';
import { listOf, recordOf, stringOf } from './loose-json.ts';

const ID_CHARS_MAX = 1024;

/** What a peer said of a task, not yet screened. */
export interface Reply {
  /** The peer's own ids. A bare message has no task. */
  id?: string;
  context?: string;
  /** `unknown`: it does not know the task. */
  state: TaskState | 'unknown';
  /** Empty while the task is under way. */
  text: string;
  /** Tells one question of the peer's from the next. */
  question?: string;
}

/** Reads a task or a message, as JSON, in any dialect. */
export function readReply(result: unknown): Reply | undefined {
  const found = recordOf(result);
  const context = idOf(found.contextId);
  if (!isRecord(found.status))
    return Array.isArray(found.parts) ? { context, state: 'completed', text: textOf(found) } : undefined;
  const { status } = found;
  const state = stateOf(stringOf(status.state));
  const about = { id: idOf(found.id), context, state };
  // The plugin puts a placeholder where the answer will be.
  if (state === 'unknown' || !isAtRest(state)) return { ...about, text: '' };
  const made = listOf(found.artifacts).map(textOf).filter(Boolean).join('\n\n');
  const said = textOf(status.message);
  const latest = recordOf(listOf(found.history).at(-1));
  const last = /agent$/i.test(stringOf(latest.role)) ? textOf(latest) : '';
  const text = (state === 'completed' ? made || said : said || made) || last;
  const question = state === 'input-required' ? idOf(recordOf(status.message).messageId) : undefined;
  return { ...about, text, question };
}

function idOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' && value.length <= ID_CHARS_MAX ? value : undefined;
}

function stateOf(written: string): Reply['state'] {
  const name = written
    .toLowerCase()
    .replace(/^task_state_/, '')
    .replaceAll('_', '-');
  if (name === 'auth-required') return 'input-required';
  return TASK_STATES.find((state) => state === name) ?? 'unknown';
}

function textOf(holder: unknown): string {
  return listOf(recordOf(holder).parts).map(recordOf).map(partText).filter(Boolean).join('\n');
}

/** A file is named, and never fetched or decoded. */
function partText(part: Record<string, unknown>): string {
  if (typeof part.text === 'string') return part.text;
  if (part.data !== undefined) return shownData(part.data);
  const file = recordOf(part.file);
  if (!(part.file ?? part.raw ?? part.url)) return '';
  const words = [part.filename ?? file.name, part.url ?? file.uri].map(stringOf).filter(Boolean);
  return `[file: ${words.join(' ') || 'unnamed'}]`;
}
