import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export type Reply =
  | { text: string }
  | { tool: string; input: object }
  | { status: number; message?: string; headers?: Record<string, string> }
  | 'hang';

export interface ModelRequest {
  model: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** How many tool results the conversation holds. */
  toolResults: number;
  /** The system prompt and all messages, as JSON. */
  text: string;
}

/** What every reply is counted as. */
export const USAGE = { input: 1000, output: 100 };

const ERRORS: Record<number, string[]> = {
  401: ['authentication_error', 'That key is not known here.'],
  429: ['rate_limit_error', 'Rate limit reached.'],
};

type Said = Exclude<Reply, 'hang' | { status: number }>;
type Body = {
  model: string;
  stream?: boolean;
  system?: unknown;
  messages?: unknown[];
  tools?: { name?: string; function?: { name: string } }[];
};

/** A model on loopback that speaks Anthropic's Messages and OpenAI's Chat Completions. */
export async function startModel(decide: (request: ModelRequest) => Reply) {
  const requests: ModelRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const route = /\/(messages|chat\/completions)(\?|$)/.exec(incoming.url!)?.[1];
    const body = route && ((await json(incoming).catch(() => undefined)) as Body | undefined);
    if (!body) return void response.writeHead(404).end();
    const text = JSON.stringify([body.system, body.messages]);
    const request = {
      model: body.model,
      tools: (body.tools ?? []).map((tool) => tool.name ?? tool.function!.name),
      toolResults: text.match(/"type":"tool_result"|"role":"tool"/g)?.length ?? 0,
      text,
    };
    const id = `call_${requests.push(request)}`;
    const reply = decide(request);
    if (reply === 'hang') return;
    if ('status' in reply) {
      const [type, message] = ERRORS[reply.status] ?? ['api_error', 'Something broke.'];
      response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
      return void response.end(JSON.stringify({ type: 'error', error: { type, message: reply.message ?? message } }));
    }
    (route === 'messages' ? sendMessage : sendCompletion)(response, reply, id, body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => void server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, close };
}

function sendMessage(response: ServerResponse, said: Said, id: string, { model }: Body) {
  const usage = { input_tokens: USAGE.input, output_tokens: 0 };
  const [block, delta] =
    'tool' in said
      ? [
          { type: 'tool_use', id, name: said.tool, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(said.input) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text: said.text },
        ];
  const events = {
    message_start: { message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage } },
    content_block_start: { index: 0, content_block: block },
    content_block_delta: { index: 0, delta },
    content_block_stop: { index: 0 },
    message_delta: {
      delta: { stop_reason: 'tool' in said ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: USAGE.output },
    },
    message_stop: {},
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const [type, data] of Object.entries(events))
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  response.end();
}

function sendCompletion(response: ServerResponse, said: Said, id: string, { model, stream }: Body) {
  const usage = {
    prompt_tokens: USAGE.input,
    completion_tokens: USAGE.output,
    total_tokens: USAGE.input + USAGE.output,
  };
  const call = 'tool' in said && { name: said.tool, arguments: JSON.stringify(said.input) };
  const message = {
    role: 'assistant',
    ...('text' in said ? { content: said.text } : { tool_calls: [{ index: 0, id, type: 'function', function: call }] }),
  };
  const finish_reason = call ? 'tool_calls' : 'stop';
  const wrap = (object: string, choice: object, rest = {}) =>
    JSON.stringify({ id, object, created: 1, model, choices: [{ index: 0, ...choice }], ...rest });
  response.writeHead(200, { 'content-type': stream ? 'text/event-stream' : 'application/json' });
  if (!stream) return void response.end(wrap('chat.completion', { message, finish_reason }, { usage }));
  const chunks = [
    wrap('chat.completion.chunk', { delta: message, finish_reason: null }),
    wrap('chat.completion.chunk', { delta: {}, finish_reason }, { usage }),
    '[DONE]',
  ];
  response.end(chunks.map((chunk) => `data: ${chunk}\n\n`).join(''));
}
