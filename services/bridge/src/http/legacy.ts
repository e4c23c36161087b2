import { createHash, randomUUID } from 'node:crypto';
import { TaskNotFoundError } from '@a2a-js/sdk/errors';
import { isAtRest, type Task } from '@agent-cpr/calls';
import type { CallerTasks } from './caller-tasks.ts';
import type { Visit } from './door.ts';
import { contentOf, isBlank, labelsOf } from './draft.ts';
import type { RpcRequest } from './envelope.ts';
import { legacyEvents, legacyResult, legacyTask } from './legacy-views.ts';
import { HTTP_LIMITS } from './limits.ts';
import { legacyPushSchema, legacySendSchema, type LegacyPushConfig } from './params.ts';
import type { Hook, HookDraft } from './push/store.ts';
import { redacted } from './views.ts';

// The plugin's dialect, which the SDK lacks. The caller names its tasks, and each name is a thread of its own.
const contextOf = (legacyId: string): string => `task:${legacyId}`;
const POLL_NOTICE = { text: 'No answer yet. Ask again with tasks/get.' };

/** The latest task that this caller gave that name. */
export async function findLegacy(tasks: CallerTasks, legacyId: string): Promise<Task | undefined> {
  const page = await tasks.list({ context: contextOf(legacyId), limit: 1 });
  return page.tasks.find(({ labels }) => labels?.legacy_id === legacyId);
}

function hookOf({ url, token, authentication }: LegacyPushConfig): HookDraft {
  const [scheme, credentials] = [authentication?.schemes?.[0] ?? '', authentication?.credentials ?? ''];
  return { id: '', url, token: token ?? '', scheme, credentials, dialect: 'legacy' };
}

const configOf = (id: string, { url, token }: Hook): object => ({ id, pushNotificationConfig: { url, token } });

async function start({ tasks, push }: Visit, request: RpcRequest): Promise<Task | { refusal: object }> {
  const { message, sessionId, pushNotification, id: given } = legacySendSchema.parse(request.params);
  const id = given?.trim() ? given : randomUUID();
  const refuse = (text: string): { refusal: object } => ({ refusal: legacyResult(id, 'failed', [{ text }]) });
  const content = contentOf(
    message.parts.map(({ text, data, file }) =>
      file
        ? { raw: file.bytes, url: file.uri, filename: file.name ?? undefined, media_type: file.mimeType ?? undefined }
        : { text: text ?? (data === undefined ? '' : undefined), data },
    ),
  );
  if (isBlank(content)) return refuse('Empty message');
  const earlier = await findLegacy(tasks, id);
  if (earlier && !isAtRest(earlier.state))
    return earlier.messages.at(-1)?.text === content.text ? earlier : refuse('A task with this id is still open.');
  const draft = {
    // A name may be used again, so only the very same request is a resend.
    id: createHash('sha256')
      .update(JSON.stringify([id, request.id, content]))
      .digest('hex'),
    ...content,
    ...labelsOf(message.metadata),
    context: contextOf(id),
    task: earlier?.state === 'input-required' ? earlier.task : undefined,
    labels: { legacy_id: id, ...(sessionId ? { legacy_session: sessionId } : {}) },
  };
  if (earlier?.messages.some((known) => known.id === draft.id)) return earlier;
  return push.send(tasks, draft, pushNotification ? hookOf(pushNotification) : undefined);
}

async function* stream({ tasks, door }: Visit, task: Task): AsyncGenerator<object> {
  yield* legacyEvents(redacted(task, door.guards.redactor));
  if (isAtRest(task.state)) return;
  for await (const [, after] of tasks.changes(task))
    if (isAtRest(after.state)) yield* legacyEvents(redacted(after, door.guards.redactor));
}

/** A result, or a stream of them. `known` is the task that the request names, when it has been looked up. */
export async function serveLegacy(
  visit: Visit,
  request: RpcRequest,
  known?: Task,
): Promise<{ result: object } | { results: AsyncGenerator<object> }> {
  const { tasks, door, push } = visit;
  const show = (task: Task): { result: object } => ({ result: legacyTask(redacted(task, door.guards.redactor)) });
  if (request.method.startsWith('tasks/send')) {
    const sent = await start(visit, request);
    if ('refusal' in sent) return { result: sent.refusal };
    if (request.method === 'tasks/sendSubscribe') return { results: stream(visit, sent) };
    const task = await tasks.settle(sent, HTTP_LIMITS.legacyWaitMs);
    // If its polling runs out, the plugin's client shows this first answer.
    return isAtRest(task.state) ? show(task) : { result: legacyResult(legacyTask(task).id, 'working', [POLL_NOTICE]) };
  }
  const id = String(request.params.id);
  const task = known ?? (await findLegacy(tasks, id));
  if (!task) throw new TaskNotFoundError();
  switch (request.method) {
    case 'tasks/cancel':
      return show(await tasks.cancel(task));
    case 'tasks/resubscribe':
      return { results: stream(visit, task) };
    case 'tasks/pushNotification/set': {
      const hook = hookOf(legacyPushSchema.parse(request.params).pushNotificationConfig);
      return { result: configOf(id, await push.add(tasks, task.task, hook)) };
    }
    case 'tasks/pushNotification/get':
      return { result: configOf(id, await push.get(tasks, task.task, '')) };
    default:
      return show(task);
  }
}
