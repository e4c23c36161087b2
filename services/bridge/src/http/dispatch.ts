import { LegacyJsonRpcTransportHandler } from '@a2a-js/sdk/compat/v0_3/server';
import { A2AError, toJsonRpcError } from '@a2a-js/sdk/errors';
import { JsonRpcTransportHandler, ServerCallContext } from '@a2a-js/sdk/server';
import { isRecord } from '@agent-cpr/protocol';
import type { Visit } from './door.ts';
import type { RpcFailure, RpcId, RpcRequest } from './envelope.ts';
import { CODES } from './errors.ts';
import { requestHandler } from './handler.ts';
import { findLegacy, serveLegacy } from './legacy.ts';

type RpcReply = RpcFailure | { id: RpcId; result: unknown };
type Outcome = RpcReply | { id: RpcId; results: AsyncGenerator };

function failureOf({ door }: Visit, { id, dialect }: RpcRequest, error: unknown): RpcFailure {
  if (error instanceof A2AError) {
    const { code, message, data } = toJsonRpcError(error);
    return { id, error: { code, message, ...(dialect === '1.0' ? { data } : {}) } };
  }
  door.log.error({ err: error }, 'The endpoint failed on a request');
  return { id, error: { code: CODES.internal, message: 'Internal error.' } };
}

/** A 0.3 stream also ends when the agent asks a question, which the SDK does not mark as final. */
async function* resultsOf(replies: AsyncIterable<object>): AsyncGenerator {
  for await (const reply of replies) {
    const result = 'result' in reply ? reply.result : undefined;
    const isQuestion =
      isRecord(result) && 'final' in result && isRecord(result.status) && result.status.state === 'input-required';
    yield isQuestion ? { ...result, final: true } : result;
  }
}

async function serveModern(visit: Visit, { id, method, params }: RpcRequest, dialect: '0.3' | '1.0'): Promise<Outcome> {
  const Transport = dialect === '1.0' ? JsonRpcTransportHandler : LegacyJsonRpcTransportHandler;
  const reply = await new Transport(requestHandler(visit, dialect)).handle(
    { jsonrpc: '2.0', id, method, params },
    new ServerCallContext({ requestedVersion: dialect }),
  );
  if (Symbol.asyncIterator in reply) return { id, results: resultsOf(reply) };
  return reply as RpcReply;
}

/** Runs a request in its dialect. Where two share a method, the id says which: ours, or one that the caller chose. */
async function dispatch(visit: Visit, request: RpcRequest): Promise<Outcome> {
  const { id, dialect, params } = request;
  if (dialect === 'legacy') return { id, ...(await serveLegacy(visit, request)) };
  if (dialect !== 'shared') return serveModern(visit, request, dialect);
  const taskId = String(params.id);
  const named = (await visit.tasks.find(taskId)) ? undefined : await findLegacy(visit.tasks, taskId);
  return named ? { id, ...(await serveLegacy(visit, request, named)) } : serveModern(visit, request, '0.3');
}

/** One reply, or a stream of them. The first event is awaited here, so that an early error goes out as plain JSON. */
export async function repliesTo(visit: Visit, request: RpcRequest): Promise<RpcReply | AsyncGenerator<object>> {
  async function* stream(first: unknown, rest: AsyncGenerator): AsyncGenerator<object> {
    const envelope = { jsonrpc: '2.0', id: request.id };
    try {
      yield { ...envelope, result: first };
      for await (const result of rest) yield { ...envelope, result };
    } catch (error) {
      yield { ...envelope, ...failureOf(visit, request, error) };
    }
  }
  try {
    const outcome = await dispatch(visit, request);
    return 'results' in outcome ? stream((await outcome.results.next()).value, outcome.results) : outcome;
  } catch (error) {
    return failureOf(visit, request, error);
  }
}
