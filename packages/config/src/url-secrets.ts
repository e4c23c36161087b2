import { unescape } from 'node:querystring';
import { isLoopback } from '@agent-cpr/http';

/** A shorter part of a URL may be an everyday word, which must stay readable elsewhere. */
const TOKEN_CHARS_MIN = 16;

/** Whoever knows a hook's URL can post to it. On loopback only its login and tokens are worth hiding. */
export function secretsOfUrl(typed: string): string[] {
  const { hostname, pathname, username, password, search, searchParams, hash } = new URL(typed);
  const parts = [...pathname.split('/'), ...searchParams.values(), hash.slice(1)];
  const tokens = [password || username, ...parts.filter((part) => part.length >= TOKEN_CHARS_MIN)].filter(Boolean);
  const isHarmless = tokens.length === 0 && !search && !hash && (pathname === '/' || isLoopback(hostname));
  return isHarmless ? [] : [...new Set([typed, ...tokens, ...tokens.map((token) => unescape(token))])];
}
