import { lookup } from 'node:dns/promises';
import { readUpTo } from '@agent-cpr/files';
import { sendRequest, withoutBrackets } from '@agent-cpr/http';
import { formatDuration, isRecord, MeshError, messageOf, parseJson, systemCodeOf } from '@agent-cpr/protocol';
import ipaddr from 'ipaddr.js';
import { readToken, type OpsSettings } from '../core/settings.ts';
import type { OpsContext } from '../core/types.ts';
import { proseOf } from './answer.ts';

const REPLY_BYTES_MAX = 2 * 1024 * 1024;
/** Tailscale's addresses are carrier-grade NAT. */
const LOCAL_RANGES = ['loopback', 'private', 'uniqueLocal', 'carrierGradeNat'];

type ModelSettings = NonNullable<OpsSettings['docs']['model']>;
export interface ChatMessage {
  role: 'system' | 'user' | 'assistant';
  content: string;
}

/** Why this model, at these addresses, is not known to be local. */
export function whyNotLocal(name: string, addresses: string[]): string | undefined {
  if (/[:-]cloud$/i.test(name)) return `Ollama passes ${name} on to its cloud`;
  const outside = addresses.find((address) => !LOCAL_RANGES.includes(ipaddr.process(address).range()));
  return outside && `${outside} is not a loopback or private address`;
}

/** One plain chat completion from the one configured server. No variable of the environment has a say in it. */
export async function askModel({ settings, signal }: OpsContext, messages: ChatMessage[]): Promise<string> {
  const { model } = settings.docs;
  if (!model)
    throw new MeshError('config', 'No model is set up.', {
      nextStep: 'Set docs.model.url and docs.model.name in ops.yaml.',
    });
  const url = new URL(model.url);
  url.pathname = url.pathname.replace(/^\/$/, '/v1').replace(/(\/chat\/completions)?\/?$/, '/chat/completions');
  const token = model.token_file && (await readToken(settings, model.token_file));
  const deadline = AbortSignal.timeout(model.timeout);
  const fail = (why: string): MeshError =>
    new MeshError('failed', `The model at ${url.origin} ${why}`, { nextStep: 'Check that it runs, and docs.model.' });

  const body = JSON.stringify({ model: model.name, messages, max_tokens: model.max_tokens, stream: false });
  const { status, reply } = await addressesOf(url, model)
    .then((addresses) => post(url, addresses, { body, token, signal: AbortSignal.any([signal, deadline]) }))
    .catch((error: unknown) => {
      if (error instanceof MeshError) throw error;
      if (deadline.aborted) throw fail(`did not answer within ${formatDuration(model.timeout)}.`);
      throw fail(`did not answer (${systemCodeOf(error) ?? messageOf(error)}).`);
    });
  if (status >= 300 && status < 400) throw fail('answered with a redirect, which is never followed.');
  if (status === 200) return proseOf(reply);
  const said = complaintIn(reply);
  throw fail(`answered ${status}. ${(token ? said.replaceAll(token, '[token]') : said).slice(0, 200)}`.trim());
}

async function addressesOf(url: URL, model: ModelSettings): Promise<string[]> {
  const addresses = (await lookup(withoutBrackets(url.hostname), { all: true })).map(({ address }) => address);
  const why = whyNotLocal(model.name, addresses);
  if (!why || model.allow_public) return addresses;
  throw new MeshError('config', `Nothing was sent to the model: ${why}.`, {
    nextStep: 'Name a local model, or set docs.model.allow_public: true.',
  });
}

async function post(
  url: URL,
  addresses: string[],
  { body, token, signal }: { body: string; token: string | undefined; signal: AbortSignal },
): Promise<{ status: number; reply: unknown }> {
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  const response = await sendRequest(url, { headers, body, addresses, signal });
  const bytes = await readUpTo(response, REPLY_BYTES_MAX);
  if (!bytes) throw new Error('its reply is over 2 MiB');
  return { status: response.statusCode ?? 0, reply: parseJson(bytes.toString()) };
}

function complaintIn(reply: unknown): string {
  if (!isRecord(reply)) return typeof reply === 'string' ? reply : '';
  return complaintIn(reply.error ?? reply.message);
}
