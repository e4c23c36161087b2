import { createHash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { BlockList, isIP } from 'node:net';

const FORWARDING = /^(forwarded|via|x-forwarded-.*|(x-real|x-client|true-client|cf-connecting)-ip|tailscale-.*)$/;

export const withoutBrackets = (host: string): string => host.replace(/^\[|\]$/g, '');

export function isLoopback(host: string): boolean {
  const bare = withoutBrackets(host).toLowerCase();
  if (!isIP(bare)) return bare === 'localhost';
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return loopback.check(bare, isIP(bare) === 6 ? 'ipv6' : 'ipv4');
}

export const isLoopbackUrl = (url: string): boolean => URL.canParse(url) && isLoopback(new URL(url).hostname);

/** Whether a proxy or a tunnel has left its mark. Its requests arrive from loopback too. */
export const isForwarded = (headers: IncomingHttpHeaders): boolean =>
  Object.keys(headers).some((name) => FORWARDING.test(name));

export const bearerOf = ({ authorization = '' }: IncomingHttpHeaders): string | undefined =>
  /^bearer +(.+)$/i.exec(authorization)?.[1];

/** Tokens are compared by their digests, which are all of one length. */
export const sha256 = (text: string): Buffer => createHash('sha256').update(text).digest();
