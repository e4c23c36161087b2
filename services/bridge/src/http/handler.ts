import {
  AgentCard,
  TaskPushNotificationConfig,
  TaskState,
  taskStateToJSON,
  type ListTasksRequest,
  type ListTasksResponse,
  type SendMessageRequest,
  type StreamResponse,
  type Task as WireTask,
} from '@a2a-js/sdk';
import { RequestMalformedError, UnsupportedOperationError } from '@a2a-js/sdk/errors';
import type { A2ARequestHandler } from '@a2a-js/sdk/server';
import { isAtRest, isFinal, TASK_STATES, type Task } from '@agent-cpr/calls';
import { pureCard } from './card.ts';
import type { Visit } from './door.ts';
import { draftOf } from './draft.ts';
import { HTTP_LIMITS } from './limits.ts';
import type { Hook, HookDraft } from './push/store.ts';
import { bareMessage, eventsOf, redacted, stateName, stepsBetween, wireTask } from './views.ts';

type Modern = '0.3' | '1.0';

const shown = ({ door }: Visit, task: Task, historyLength?: number): WireTask =>
  wireTask(redacted(task, door.guards.redactor), historyLength ?? undefined);

function hookOf({ id, url, token, authentication }: TaskPushNotificationConfig, dialect: Modern): HookDraft {
  return { id, url, token, scheme: authentication?.scheme, credentials: authentication?.credentials, dialect };
}

/** Its credentials are never given back. */
function configOf(taskId: string, { id, url, token, scheme }: Hook): TaskPushNotificationConfig {
  return TaskPushNotificationConfig.fromJSON({ taskId, id, url, token, authentication: scheme ? { scheme } : null });
}

function start({ tasks, push }: Visit, dialect: Modern, { message, configuration }: SendMessageRequest): Promise<Task> {
  const config = configuration?.taskPushNotificationConfig;
  return push.send(tasks, draftOf(message), config && hookOf(config, dialect));
}

async function* updates({ tasks, door }: Visit, task: Task): AsyncGenerator<StreamResponse> {
  for await (const [before, after] of tasks.changes(task))
    yield* stepsBetween(before, redacted(after, door.guards.redactor)).flatMap(eventsOf);
}

async function listTasks(visit: Visit, request: ListTasksRequest): Promise<ListTasksResponse> {
  const { contextId, status, pageSize = 50, pageToken, statusTimestampAfter: since } = request;
  if (status === TaskState.UNRECOGNIZED) throw new RequestMalformedError('The status is not a task state.');
  const state = TASK_STATES.find((known) => stateName(known) === taskStateToJSON(status));
  if (!state && status !== TaskState.TASK_STATE_UNSPECIFIED)
    return { tasks: [], nextPageToken: '', pageSize, totalSize: 0 };
  const page = await visit.tasks.list({
    context: contextId || undefined,
    state,
    since: since && new Date(since).toISOString(),
    limit: pageSize,
    after: pageToken || undefined,
  });
  const listed = page.tasks.map((task) => ({
    ...shown(visit, task, request.historyLength),
    ...(!request.includeArtifacts && { artifacts: [] }),
  }));
  return { tasks: listed, nextPageToken: page.next ?? '', pageSize, totalSize: page.total };
}

/** The methods of 0.3 and 1.0, for one request of one caller. */
export function requestHandler(visit: Visit, dialect: Modern): A2ARequestHandler {
  const { tasks, door, push } = visit;
  return {
    getAgentCard: () => Promise.resolve(AgentCard.fromJSON(pureCard(door))),
    getAuthenticatedExtendedAgentCard: () =>
      Promise.reject(new UnsupportedOperationError('This agent has no extended card.')),
    async sendMessage(request) {
      const { returnImmediately, historyLength } = request.configuration ?? {};
      const sent = await start(visit, dialect, request);
      const task = returnImmediately ? sent : await tasks.settle(sent, HTTP_LIMITS.waitMs);
      return bareMessage(task) ?? shown(visit, task, historyLength);
    },
    async *sendMessageStream(request) {
      const task = await start(visit, dialect, request);
      yield { payload: { $case: 'task', value: shown(visit, task, request.configuration?.historyLength) } };
      if (!isAtRest(task.state)) yield* updates(visit, task);
    },
    async *resubscribe({ id }) {
      const task = await tasks.get(id);
      if (isFinal(task.state)) throw new UnsupportedOperationError('The task has ended. Get it instead.');
      yield { payload: { $case: 'task', value: shown(visit, task) } };
      yield* updates(visit, task);
    },
    getTask: async ({ id, historyLength }) => shown(visit, await tasks.get(id), historyLength),
    cancelTask: async ({ id }) => shown(visit, await tasks.cancel(await tasks.get(id))),
    listTasks: (request) => listTasks(visit, request),
    createTaskPushNotificationConfig: async (config) =>
      configOf(config.taskId, await push.add(tasks, config.taskId, hookOf(config, dialect))),
    getTaskPushNotificationConfig: async ({ taskId, id }) => configOf(taskId, await push.get(tasks, taskId, id)),
    listTaskPushNotificationConfigs: async ({ taskId }) => ({
      configs: (await push.list(tasks, taskId)).map((hook) => configOf(taskId, hook)),
      nextPageToken: '',
    }),
    deleteTaskPushNotificationConfig: ({ taskId, id }) => push.remove(tasks, taskId, id),
  };
}
