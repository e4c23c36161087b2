import { AgentCard, CancelTaskRequest, GetTaskRequest, Message, SendMessageRequest, Task } from '@a2a-js/sdk';
import { JsonRpcTransportFactory } from '@a2a-js/sdk/client';
import { MeshError } from '@agent-cpr/protocol';
import type { Route } from './card.ts';
import type { Requests } from './channel.ts';
import type { Target } from './directory.ts';
import { stringOf } from './loose-json.ts';
import { foreignReply, postRpc, type Patience } from './rpc.ts';

/** A2A 0.3 and 1.0. The SDK writes and reads the messages; the guarded request carries them. */
export async function sdkRequests(target: Target, route: Route, patience: Patience): Promise<Requests> {
  const { dialect, endpoint: url, tenant } = route;
  const fetchImpl: typeof fetch = async (_, init) => {
    const request = { ...patience, url, body: stringOf(init?.body), headers: { 'a2a-version': dialect } };
    return new Response((await postRpc(target, request)).text);
  };
  const card = AgentCard.fromJSON({
    supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: dialect }],
  });
  // The SDK declares its options as a class, and exports no way to make one.
  const options = Object.freeze({ fetchImpl, legacyCompat: { enabled: true } });
  const transport = await new JsonRpcTransportFactory(options).create(url, card);
  const asJson = (asked: Promise<Task | Message>): Promise<unknown> =>
    asked
      .then((found) => ('messageId' in found ? Message.toJSON(found) : Task.toJSON(found)))
      .catch((error: unknown) => {
        // The SDK's own errors quote what the peer sent.
        throw error instanceof MeshError ? error : foreignReply(target);
      });
  return {
    send: ({ text, ...rest }) => {
      const message = { ...rest, role: 'ROLE_USER', parts: [{ text }] };
      const configuration = { returnImmediately: true };
      return asJson(transport.sendMessage(SendMessageRequest.fromJSON({ tenant, message, configuration })));
    },
    get: (id) => asJson(transport.getTask(GetTaskRequest.fromJSON({ tenant, id, historyLength: 1 }))),
    cancel: (id) => asJson(transport.cancelTask(CancelTaskRequest.fromJSON({ tenant, id }))),
  };
}
