import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import type { WebSettings } from '@agent-cpr/config';
import { isForwarded, isLoopback, withoutBrackets } from '@agent-cpr/http';
import { Refusal } from './refusal.ts';

type Place = Pick<WebSettings, 'host' | 'public_url' | 'token'>;

const HOST = /^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i;

export const SECURITY_HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect', 'manifest'].map((kind) => `${kind}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors'].map((rule) => `${rule} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  // With no-referrer, some browsers send "Origin: null" to the page's own server.
  'referrer-policy': 'same-origin',
  'x-frame-options': 'DENY',
} as const;

/** Turns away other sites' pages, also one whose name has been pointed at this address. */
export function checkOrigin(headers: IncomingHttpHeaders, place: Place): void {
  const { host = '', origin } = headers;
  if (!HOST.test(host) || !URL.canParse(`http://${host}`) || !isOwnName(new URL(`http://${host}`).hostname, place))
    throw new Refusal(403, 'The page is not served under this host name.', {
      nextStep: 'Use the address that it printed, or set web.public_url and web.token.',
    });
  if (place.token === undefined && isForwarded(headers))
    throw new Refusal(403, 'Without a token, the page is not served through a proxy.', {
      nextStep: 'Set web.token and web.public_url.',
    });
  const own = [new URL(`http://${host}`).origin, ...(place.public_url ? [new URL(place.public_url).origin] : [])];
  const isLinkFollowed = headers['sec-fetch-mode'] === 'navigate';
  const isFromElsewhere = /^(cross|same)-site$/.test(String(headers['sec-fetch-site'])) && !isLinkFollowed;
  if (isFromElsewhere || (origin !== undefined && !own.includes(origin)))
    throw new Refusal(403, 'Pages of other sites may not call this one.', {
      nextStep: 'Behind a proxy, set web.public_url to the address in the browser.',
    });
}

function isOwnName(name: string, { host, public_url }: Place): boolean {
  if (isLoopback(name) || (public_url && name === new URL(public_url).hostname)) return true;
  if (isLoopback(host)) return false;
  return isIP(withoutBrackets(name)) > 0 || [host, hostname()].some((own) => own.toLowerCase() === name);
}
