import { isOrdinaryWord, isReference, looksLikeToken, looksRandom } from './judge.ts';
import type { Span } from './spans.ts';

const AFTER_SCHEME = /(?<=[A-Za-z\d]:\/\/)[^\s"<>`]+/g;
const CHAT_WEBHOOK = /^(hooks\.slack\.com\/\w+\/|[^/]*\/api\/(v\d+\/)?webhooks\/|[^/]*\/(hooks?|webhookb2)\/)/;
const SESSION_ID = /^(\d{8}_\d{6}_[\da-f]+|cron_[\da-f]{12}_[\d_]+|api-[\da-f]{16})$/;
const GIT_OBJECT = /\/(commits?|blob|tree)\/$/;

/** User info, secret-looking path parts, query values and fragments of the URLs in the text. */
export function urlSpans(text: string): Span[] {
  if (!text.includes('://')) return [];
  const spans: Span[] = [];
  for (const match of text.matchAll(AFTER_SCHEME)) {
    const isFile = text.endsWith('file://', match.index);
    let offset = match.index;
    // A list of servers is written with commas and no spaces.
    for (const [index, part] of match[0].split(/([,;][a-z]{2,12}:\/\/)/).entries()) {
      if (index % 2 === 0 && !isFile)
        for (const [start, end] of spansAfterScheme(withoutClosingMarks(part)))
          spans.push([offset + start, offset + end]);
      offset += part.length;
    }
  }
  return spans;
}

function withoutClosingMarks(url: string): string {
  let end = url.length;
  while (end > 0 && ".,;:)'\\".includes(url.charAt(end - 1))) end--;
  return url.slice(0, end);
}

function spansAfterScheme(url: string): Span[] {
  const spans: Span[] = [];
  const hostStart = userInfoLength(url);
  if (hostStart > 0 && !isReference(url.slice(url.indexOf(':') + 1, hostStart - 1))) spans.push([0, hostStart - 1]);

  const address = /^[^?#]*/.exec(url.slice(hostStart))?.[0] ?? '';
  const pathEnd = hostStart + address.length;
  const webhook = CHAT_WEBHOOK.exec(address)?.[0];
  if (webhook && looksLikeToken(address.slice(webhook.length))) spans.push([hostStart + webhook.length, pathEnd]);
  for (const { 0: part, index } of address.matchAll(/(?<=\/)[^/]{12,}/g)) {
    if (!isSecretPathPart(part) || GIT_OBJECT.test(address.slice(Math.max(0, index - 9), index))) continue;
    spans.push([hostStart + index + (/^bot\d/.test(part) ? 3 : 0), hostStart + index + part.length]);
  }

  for (const { 0: pair, index } of url.slice(pathEnd).matchAll(/[^?#&]+/g)) {
    const value = pair.slice(pair.indexOf('=') + 1);
    const isHarmless = value === '' || isReference(value) || isOrdinaryWord(value);
    const end = pathEnd + index + pair.length;
    if (!isHarmless && (value !== pair || looksLikeToken(value))) spans.push([end - value.length, end]);
  }
  return spans;
}

/** With its @. A password may hold an unescaped / or #, so only a port tells host:port/a@b from user:pass/word@host. */
function userInfoLength(url: string): number {
  const authority = /^[^/?#]*/.exec(url)?.[0] ?? '';
  if (authority.includes('@')) return authority.lastIndexOf('@') + 1;
  return /^[^:[]*:(?!\d{1,5}$)/.test(authority) ? url.indexOf('@') + 1 : 0;
}

function isSecretPathPart(part: string): boolean {
  if (SESSION_ID.test(part) || isReference(part)) return false;
  return /^bot\d+(:|%3A)/i.test(part) || looksRandom(part) || (/[A-Z]{6}/.test(part) && /\d/.test(part));
}
