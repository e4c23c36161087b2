import { randomUUID } from 'node:crypto';
import type { Route } from './card.ts';
import type { Target } from './directory.ts';
import { readReply, type Reply } from './reply.ts';
import { foreignReply, postRpc, type Patience } from './rpc.ts';

export interface Outgoing {
  messageId: string;
  text: string;
  metadata: Record<string, string>;
  /** The peer's id of a task that goes on. In the legacy dialect, also our choice of id for a new one. */
  taskId: string | undefined;
  contextId: string | undefined;
}

/** One dialect's requests. Each gives a task or a message as JSON. */
export interface Requests {
  send(message: Outgoing): Promise<unknown>;
  get(id: string): Promise<unknown>;
  cancel(id: string): Promise<unknown>;
}

export async function askPeer(
  target: Target,
  route: Route,
  patience: Patience,
  ask: (requests: Requests) => Promise<unknown>,
): Promise<Reply> {
  const open = route.dialect === 'legacy' ? legacyRequests : (await import('./sdk-requests.ts')).sdkRequests;
  const reply = readReply(await ask(await open(target, route, patience)));
  if (!reply) throw foreignReply(target);
  // The plugin says so of a task that was canceled while its sender waited.
  const isCanceled = route.dialect === 'legacy' && reply.text === '(canceled)';
  return isCanceled ? { ...reply, state: 'canceled', text: '' } : reply;
}

function legacyRequests(target: Target, { endpoint }: Route, patience: Patience): Requests {
  const call = async (method: string, params: object): Promise<unknown> => {
    const body = JSON.stringify({ jsonrpc: '2.0', id: randomUUID(), method, params });
    return (await postRpc(target, { ...patience, url: endpoint, body })).result;
  };
  return {
    send: ({ text, metadata, taskId, contextId }) =>
      call('tasks/send', {
        id: taskId,
        sessionId: contextId,
        message: { role: 'user', parts: [{ type: 'text', text }], metadata },
      }),
    get: (id) => call('tasks/get', { id }),
    cancel: (id) => call('tasks/cancel', { id }),
  };
}
