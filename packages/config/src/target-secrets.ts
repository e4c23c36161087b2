import { unescape } from 'node:querystring';
import type { Target } from './target-kinds.ts';

/** A shorter part of a URL may be an everyday word, which must stay readable elsewhere. */
const TOKEN_CHARS_MIN = 16;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export function secretsOfTarget(target: Target): string[] {
  const headers = 'headers' in target ? Object.values(target.headers) : [];
  return [
    ...('url' in target ? secretsOfUrl(target.url) : []),
    ...('apiUrl' in target ? secretsOfUrl(target.apiUrl) : []),
    ...('token' in target && target.token ? [target.token] : []),
    ...('secret' in target && target.secret ? [target.secret] : []),
    ...headers.flatMap((value) => [value, ...(/^\w+ +(\S{8,})$/.exec(value)?.slice(1) ?? [])]),
  ];
}

/** Whoever knows a hook's URL can post to it. On loopback only its login and tokens are worth hiding. */
export function secretsOfUrl(typed: string): string[] {
  const { hostname, pathname, username, password, search, searchParams, hash } = new URL(typed);
  const parts = [...pathname.split('/'), ...searchParams.values(), hash.slice(1)];
  const tokens = [password || username, ...parts.filter((part) => part.length >= TOKEN_CHARS_MIN)].filter(Boolean);
  const isHarmless = tokens.length === 0 && !search && !hash && (LOOPBACK.test(hostname) || pathname === '/');
  return isHarmless ? [] : [...new Set([typed, ...tokens, ...tokens.map((token) => unescape(token))])];
}
