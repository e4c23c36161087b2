import { Message, StreamResponse, Task as WireTask } from '@a2a-js/sdk';
import { isAtRest, type Task, type TaskPart } from '@agent-cpr/calls';
import type { Redactor } from '@agent-cpr/redact';
import { unmarked } from './resends.ts';

// What a caller is shown of a task. Flags, labels, hops and the names of the parties stay inside.

type Artifact = NonNullable<Task['artifacts']>[number];

/** The agent's words were checked when its turn ended. This also covers the caller's own, and a reason. */
export function redacted(task: Task, redactor: Redactor): Task {
  const clean = ({ raw, ...rest }: TaskPart): TaskPart => ({ ...redactor.value(rest), raw });
  return {
    ...task,
    reason: task.reason && redactor.text(task.reason),
    messages: task.messages.map((message) =>
      message.role === 'user'
        ? { ...message, text: redactor.text(message.text), parts: message.parts?.map(clean) }
        : message,
    ),
  };
}

export function artifactsOf({ state, answer, artifacts = [] }: Task): Artifact[] {
  const reply = state === 'completed' && answer ? [{ parts: [{ text: answer }] }] : [];
  return [...reply, ...artifacts.filter(({ parts }) => parts.length > 0)];
}

/** The question that it asks, or why it ended without an answer. */
export function noticeOf({ state, answer, reason }: Task): string | null {
  if (state === 'input-required') return answer;
  return isAtRest(state) && state !== 'completed' ? reason : null;
}

export const stateName = (state: string): string => `TASK_STATE_${state.toUpperCase().replace('-', '_')}`;

const partJson = ({ media_type, ...rest }: TaskPart): object => ({ ...rest, mediaType: media_type });

function messageJson(task: Task, { id, role, text, parts = [] }: Omit<Task['messages'][number], 'at'>): object {
  return {
    messageId: unmarked(id),
    taskId: task.task,
    contextId: task.context,
    role: `ROLE_${role.toUpperCase()}`,
    parts: [...(text || parts.length === 0 ? [{ text }] : []), ...parts.map(partJson)],
  };
}

function statusJson(task: Task): object {
  const text = noticeOf(task);
  const id = `${task.task}-status-${task.version}`;
  const message = text ? messageJson(task, { id, role: 'agent', text }) : undefined;
  return { state: stateName(task.state), timestamp: task.updated_at, message };
}

function artifactsJson(task: Task): object[] {
  return artifactsOf(task).map(({ name, parts }, index) => ({
    artifactId: index === 0 ? 'reply' : `reply-${index + 1}`,
    name,
    parts: parts.map(partJson),
  }));
}

export function wireTask(task: Task, historyLength: number = Infinity): WireTask {
  const history = task.messages.slice(Math.max(0, task.messages.length - historyLength));
  return WireTask.fromJSON({
    id: task.task,
    contextId: task.context,
    status: statusJson(task),
    artifacts: artifactsJson(task),
    history: history.map((message) => messageJson(task, message)),
  });
}

/** The answer alone, when the agent chose to give it with no task around it. */
export function bareMessage(task: Task): Message | undefined {
  if (task.state !== 'completed' || task.labels?.reply_as !== 'message') return undefined;
  const answer = messageJson(task, { id: `${task.task}-reply`, role: 'agent', text: task.answer ?? '' });
  return Message.fromJSON({ ...answer, taskId: undefined });
}

/** A look may miss a state that passes quickly. Every reader still sees `working` before an answer, and no requeue. */
export function stepsBetween(before: Task, after: Task): Task[] {
  if (after.state === 'submitted') return [];
  const wasAnswered = after.state === 'completed' || after.state === 'input-required';
  if (!wasAnswered || before.state === 'working') return [after];
  return [{ ...after, state: 'working' }, after];
}

export function eventsOf(step: Task): StreamResponse[] {
  const ids = { taskId: step.task, contextId: step.context };
  const artifacts = isAtRest(step.state) ? artifactsJson(step) : [];
  return [
    ...artifacts.map((artifact) => ({ artifactUpdate: { ...ids, artifact, lastChunk: true } })),
    { statusUpdate: { ...ids, status: statusJson(step) } },
  ].map((event) => StreamResponse.fromJSON(event));
}
