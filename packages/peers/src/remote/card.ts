import { isRecord, MeshError, parseJson } from '@agent-cpr/protocol';
import type { Target } from './directory.ts';
import { checkUrl } from './guarded-request.ts';
import { listOf, recordOf, stringOf } from './loose-json.ts';
import type { Dialect, RemoteCard } from './types.ts';
import { foreignReply, requestTo, statusError, type Patience } from './rpc.ts';

const CARD_FILES = ['agent-card.json', 'agent.json'];
const SKILLS_MAX = 50;
const CAPABILITIES_MAX = 20;

type Card = Record<string, unknown>;

/** Where and how to reach a peer. */
export interface Route {
  dialect: Dialect;
  endpoint: string;
  tenant?: string;
}

/** A peer that answers, but with no card, gives the reason instead. One that cannot be reached throws. */
export async function fetchCard(target: Target, patience: Patience): Promise<Card | MeshError> {
  let fault = foreignReply(target);
  for (const file of CARD_FILES) {
    const url = new URL(target.url);
    url.pathname = `${url.pathname.replace(/(?<!\/)\/+$/, '')}/.well-known/${file}`;
    const { status, text } = await requestTo(target, { ...patience, url: url.href, headers: { 'a2a-version': '1.0' } });
    const card = parseJson(text);
    if (status === 200 && isRecord(card) && typeof card.name === 'string') return card;
    if (status >= 300 && (status !== 404 || fault.code === 'foreign_reply')) fault = statusError(target, status);
  }
  return new MeshError(fault.code, `No agent card was found. ${fault.message}`, { nextStep: fault.nextStep });
}

/** The newest dialect that a card offers over JSON-RPC. The endpoint is as the card wrote it. */
export function offeredRoute(card: Card): Route {
  const offers = listOf(card.supportedInterfaces)
    .map(recordOf)
    .filter(({ protocolBinding }) => isJsonRpc(protocolBinding));
  const newest = offers.find(({ protocolVersion }) => /^1(\.|$)/.test(stringOf(protocolVersion)));
  if (newest) return { dialect: '1.0', endpoint: stringOf(newest.url), tenant: stringOf(newest.tenant) || undefined };
  if (offers[0]) return { dialect: '0.3', endpoint: stringOf(offers[0].url) };
  // The plugin's card holds the address that it is bound to, which is of no use to a caller.
  if (card.protocol === 'a2a' || !card.protocolVersion) return { dialect: 'legacy', endpoint: '' };
  const additional = listOf(card.additionalInterfaces)
    .map(recordOf)
    .find(({ transport }) => isJsonRpc(transport));
  const url = isJsonRpc(card.preferredTransport ?? 'JSONRPC') ? card.url : additional?.url;
  return { dialect: '0.3', endpoint: stringOf(url) };
}

/** The plugin's client reads no card, so its peers need not serve one. */
export async function findRoute(target: Target, patience: Patience): Promise<Route> {
  const card = await fetchCard(target, patience);
  const route = offeredRoute(card instanceof MeshError ? {} : card);
  return { ...route, endpoint: await usableEndpoint(target, route.endpoint, patience) };
}

/** Behind a tunnel a card names an inner address. So one that cannot be used gives way to the configured origin. */
async function usableEndpoint(target: Target, offered: string, patience: Patience): Promise<string> {
  if (!/^https?:/i.test(offered) || !URL.canParse(offered)) return target.url;
  const [named, own] = [new URL(offered), new URL(target.url)];
  if (named.origin === own.origin) return offered;
  const isAllowed = !target.token && (await checkUrl(offered, { ...patience, allow: target.allow }).catch(() => false));
  if (isAllowed) return offered;
  if (own.pathname === '/') own.pathname = named.pathname;
  return own.href;
}

/** `clean` screens each piece of the peer's text. */
export function summarize(card: Card, { url }: Target, clean: (text: string) => string): Omit<RemoteCard, 'flags'> {
  const words = (value: unknown, charsMax: number): string => clean(stringOf(value).slice(0, charsMax));
  const switches = Object.entries(recordOf(card.capabilities)).filter(
    (entry): entry is [string, boolean] => /^[a-z]{1,32}$/i.test(entry[0]) && typeof entry[1] === 'boolean',
  );
  return {
    agent_name: words(card.name, 200),
    description: words(card.description, 2000),
    url,
    version: words(card.version, 64),
    skills: listOf(card.skills)
      .slice(0, SKILLS_MAX)
      .map(recordOf)
      .map(({ name, description }) => ({ name: words(name, 200), description: words(description, 1000) })),
    capabilities: Object.fromEntries(switches.slice(0, CAPABILITIES_MAX)),
    dialect: offeredRoute(card).dialect,
  };
}

function isJsonRpc(binding: unknown): boolean {
  return stringOf(binding).toUpperCase() === 'JSONRPC';
}
