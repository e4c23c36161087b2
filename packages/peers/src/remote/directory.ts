import { expandReferences, gatewayVariables, readHermesConfig } from '@agent-cpr/hermes';
import { isRecord, MeshError } from '@agent-cpr/protocol';
import type { BridgeSettings } from '../settings/load.ts';
import { urlRefusal, type AllowList } from './address-rules.ts';
import { listOf, recordOf } from './loose-json.ts';
import { isUrl } from './types.ts';

const PEERS_MAX = 500;
const NAME = /^[^\p{Cc}]{1,200}$/u;

export interface Entry {
  name: string;
  url: string;
  token?: string;
  description?: string;
}

export interface Directory {
  entries: Entry[];
  problems: string[];
}

export interface Target extends Entry {
  allow: AllowList;
}

type Rules = Pick<BridgeSettings, 'allow_unconfigured_urls' | 'allow_urls'>;

/** Ours first, then the plugin's, then Hermes' own. The first to use a name has it. */
export async function readDirectory({ agents, hermesHome }: BridgeSettings): Promise<Directory> {
  const found = Object.entries(agents).map(([name, entry]): Entry => ({ name, ...entry }));
  const problems: string[] = [];
  if (hermesHome !== undefined) {
    const hermes = await readHermesConfig(hermesHome);
    const variables = gatewayVariables(hermes, process.env);
    if (hermes.problem) problems.push(hermes.problem.message);
    for (const listed of [recordOf(hermes.tree.a2a).agents, hermes.tree.a2a_agents])
      found.push(...entriesOf(listed, (text) => expandReferences(text, variables)));
  }
  const entries = new Map<string, Entry>();
  for (const entry of found.slice(0, PEERS_MAX)) {
    const fault = faultOf(entry);
    const key = entry.name.toLowerCase();
    if (fault) problems.push(`The remote peer ${JSON.stringify(entry.name.slice(0, 200))} is passed over: ${fault}.`);
    else if (!entries.has(key)) entries.set(key, { ...entry, url: baseOf(entry.url) });
  }
  if (found.length > PEERS_MAX) problems.push(`Only the first ${PEERS_MAX} remote peers are read.`);
  return { entries: [...entries.values()], problems };
}

/** The plugin has a list with `auth_token`, and Hermes a mapping by name with `auth.token`. */
function entriesOf(listed: unknown, expand: (text: string) => string): Entry[] {
  const text = (value: unknown): string =>
    typeof value === 'string' || typeof value === 'number' ? expand(String(value)).trim() : '';
  const items = isRecord(listed)
    ? Object.entries(listed).map(([name, item]) => ({ ...recordOf(item), name }))
    : listOf(listed).filter(Boolean);
  return items.map(recordOf).map((item) => ({
    name: text(item.name) || (URL.canParse(text(item.url)) ? new URL(text(item.url)).host : ''),
    url: text(item.url),
    token: text(item.auth_token) || text(recordOf(item.auth).token) || undefined,
    description: text(item.description),
  }));
}

function faultOf({ name, url, token = '' }: Entry): string | undefined {
  const refusal = urlRefusal(url);
  if (refusal) return `its url will not do, for ${refusal}`;
  if (!NAME.test(name)) return 'its name must be one line of at most 200 characters';
  if (/\$\{\w+\}/.test(token)) return 'its token names a variable that is not set';
  return /^[ -~]*$/.test(token) ? undefined : 'its token has characters that HTTP cannot carry';
}

/** People also paste the address of the card. */
function baseOf(text: string): string {
  const url = new URL(text);
  url.hash = '';
  url.pathname = url.pathname.replace(/\/\.well-known\/agent(-card)?\.json$/, '/');
  return url.pathname === '/' && !url.search ? url.origin : url.href;
}

export function findEntry(entries: readonly Entry[], peer: string): Entry | undefined {
  const wanted = peer.trim();
  const named = entries.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
  if (named || urlRefusal(wanted)) return named;
  const bare = (url: string): string => url.replace(/(?<!\/)\/+$/, '');
  return entries.find(({ url }) => bare(url) === bare(baseOf(wanted)));
}

/** A configured peer may be anywhere, since the operator chose it. Any other URL is under the address rules. */
export function targetOf({ entries, problems }: Directory, rules: Rules, peer: string): Target {
  const entry = findEntry(entries, peer);
  if (entry) return { ...entry, allow: [entry.url, ...rules.allow_urls] };
  if (!isUrl(peer))
    throw new MeshError('not_found', [`No remote peer is named ${peer.slice(0, 200)}.`, ...problems].join(' '), {
      nextStep: 'List them with `cpr peers`, or add one under bridge.agents in the config.',
    });
  const refusal = urlRefusal(peer.trim());
  if (refusal) throw new MeshError('bad_request', `That URL is not called: ${refusal}.`);
  const url = baseOf(peer.trim());
  if (rules.allow_unconfigured_urls) return { name: url, url, allow: rules.allow_urls };
  throw new MeshError('forbidden', [`No configured peer has that URL, so it is not called.`, ...problems].join(' '), {
    nextStep: 'Add it under bridge.agents in the config, or set bridge.allow_unconfigured_urls.',
  });
}
