import { isAtRest, type Task, type TaskPart, type TaskState } from '@agent-cpr/calls';
import { HTTP_LIMITS } from './limits.ts';
import { artifactsOf, noticeOf } from './views.ts';

/** The plugin's client polls only on `working`, and stops only on the other three. */
const STATES: Record<TaskState, string> = {
  submitted: 'working',
  working: 'working',
  'input-required': 'completed',
  completed: 'completed',
  failed: 'failed',
  rejected: 'failed',
  canceled: 'canceled',
};
const CUT_NOTICE = '[The rest is too long for this dialect of A2A.]';

interface LegacyTask {
  id: string;
  sessionId?: string;
  status: { state: string };
  artifacts?: { parts: object[]; index: number }[];
}

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

function legacyPart({ text, data, raw, url, filename, media_type }: TaskPart): object {
  if (text !== undefined) return { type: 'text', text };
  if (raw === undefined && url === undefined) return { type: 'data', data };
  return { type: 'file', file: { name: filename, mimeType: media_type, bytes: raw, uri: url } };
}

function fitted(parts: TaskPart[]): object[] {
  const whole = parts.map(legacyPart);
  if (bytesOf(whole) <= HTTP_LIMITS.legacyAnswerBytes) return whole;
  let text = parts.flatMap((part) => part.text ?? []).join('\n');
  while (bytesOf(text) > HTTP_LIMITS.legacyAnswerBytes) text = text.slice(0, Math.floor(text.length * 0.95));
  return [legacyPart({ text: `${text.replace(/[\uD800-\uDBFF]$/, '')}\n${CUT_NOTICE}` })];
}

export function legacyResult(id: string, state: string, parts: TaskPart[]): LegacyTask {
  return { id, status: { state }, artifacts: parts.length > 0 ? [{ parts: fitted(parts), index: 0 }] : undefined };
}

/** That client reads only artifacts, so a question or a reason goes there too. */
export function legacyTask(task: Task): LegacyTask {
  const notice = noticeOf(task);
  const parts = [...(notice ? [{ text: notice }] : []), ...artifactsOf(task).flatMap((artifact) => artifact.parts)];
  const result = legacyResult(
    task.labels?.legacy_id ?? task.task,
    STATES[task.state],
    isAtRest(task.state) ? parts : [],
  );
  return { ...result, sessionId: task.labels?.legacy_session };
}

export function legacyEvents(task: Task): object[] {
  const { id, status, artifacts = [] } = legacyTask(task);
  return [...artifacts.map((artifact) => ({ id, artifact })), { id, status, final: isAtRest(task.state) }];
}
