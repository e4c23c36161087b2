import { unescape } from 'node:querystring';

export const SERVER_RULE = 'a NATS URL such as nats://127.0.0.1:4222 or tls://mink:4222';

export interface ServerUrl {
  url: string;
  user: string | undefined;
  password: string | undefined;
}

/** Splits a server's URL from the login that it may carry. */
export function parseServerUrl(typed: string): ServerUrl | undefined {
  const full = typed.includes('://') ? typed.trim() : `nats://${typed.trim()}`;
  if (!URL.canParse(full)) return undefined;
  const { protocol, hostname, port, username, password, pathname } = new URL(full);
  if (!['nats:', 'tls:'].includes(protocol) || !hostname || pathname.length > 1) return undefined;
  return {
    url: `${protocol}//${hostname}:${port || '4222'}`,
    user: unescape(username) || undefined,
    password: unescape(password) || undefined,
  };
}
