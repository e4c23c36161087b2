import ipaddr from 'ipaddr.js';
import { fitsAny } from '@agent-cpr/protocol';
import { faultsByLine } from './readings.ts';
import type { Fault } from './refusal.ts';

const PRIVATE_RANGES = ['private', 'carrierGradeNat', 'linkLocal', 'uniqueLocal'];
const ADDRESS =
  /(?<!\d\.?)\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)|(?<![\da-f])f[c-e][\da-f]{2}(?:::?[\da-f]{1,4}){0,7}(?:::)?/gi;
const WORD = /[a-z\d.-]+/g;
const HOST_CHARS_MAX = 253;
/** A file such as .env.local starts with a dot. */
const PRIVATE_HOST = /^[^.].*\.(?:local|localdomain|lan|home|home\.arpa|internal|intranet|corp|ts\.net)$/;

const isPrivateAddress = (typed: string): boolean =>
  ipaddr.isValid(typed) && PRIVATE_RANGES.includes(ipaddr.process(typed).range());

/** The lines that a public repo must not show. `hosts` are the user's own names, each with all that is under it. */
export function privateFaults(text: string, hosts: readonly string[]): Fault[] {
  const patterns = hosts.flatMap((host) => [host, `*.${host}`]).map((pattern) => pattern.toLowerCase());
  const isPrivateHost = (word: string): boolean => {
    const host = word.slice(-HOST_CHARS_MAX).replace(/[.-]+$/, '');
    return PRIVATE_HOST.test(host) || fitsAny(host, patterns);
  };
  return faultsByLine(text, (line) => {
    if (line.match(ADDRESS)?.some(isPrivateAddress)) return 'holds a private address';
    return line.toLowerCase().match(WORD)?.some(isPrivateHost) ? 'holds a private host name' : undefined;
  });
}
