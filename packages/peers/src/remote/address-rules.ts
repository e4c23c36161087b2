import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

const URL_CHARS_MAX = 2048;

/**
 * The operator's exceptions. Each is a host (`hooks.lan`), a host and port (`localhost:9000`), a URL of which only the
 * origin counts, or a range (`10.0.0.0/8`). What one matches may be private, and may use plain http.
 */
export type AllowList = readonly string[];

/** ipaddr.js calls more addresses unicast than are public: IPv6 outside this range, and the ranges below. */
const GLOBAL_IPV6 = '2000::/3';
const UNLISTED_RESERVED = ['198.18.0.0/15', '2001::/23', '3fff::/20'];

const KINDS: Record<string, string> = {
  loopback: 'loopback',
  private: 'private',
  multicast: 'multicast',
  unspecified: 'unspecified',
  linkLocal: 'link-local',
  carrierGradeNat: 'carrier-grade NAT',
  uniqueLocal: 'unique-local',
  '6to4': 'tunnelled',
  teredo: 'tunnelled',
  rfc6052: 'translated',
  rfc6145: 'translated',
};

/** Why a URL can never be used, whatever it resolves to. */
export function urlRefusal(text: string): string | undefined {
  if (text.length > URL_CHARS_MAX) return `it is longer than ${URL_CHARS_MAX} characters`;
  if (!URL.canParse(text)) return 'it is not a URL';
  const { protocol, username, password } = new URL(text);
  if (protocol !== 'https:' && protocol !== 'http:') return 'it is not an http or https URL';
  return username || password ? 'it holds a user name or a password' : undefined;
}

/** Why a URL whose host has these addresses may not be called. One bad address refuses them all. */
export function addressRefusal(url: URL, addresses: readonly string[], allow: AllowList): string | undefined {
  if (addresses.length === 0) return 'its host has no address';
  if (allow.some((entry) => namesHost(entry, url))) return undefined;
  const unlisted = addresses.filter((address) => !allow.some((entry) => isInRange(address, entry)));
  const kind = unlisted.map(kindOf).find((found) => found !== 'public');
  if (kind) return `its address is ${kind}`;
  return unlisted.length > 0 && url.protocol !== 'https:' ? 'it is not https' : undefined;
}

function kindOf(address: string): string {
  const parsed = parse(address);
  if (!parsed) return 'not valid';
  const range: string = parsed.range();
  if (range !== 'unicast') return KINDS[range] ?? 'reserved';
  const isUnassigned = parsed.kind() === 'ipv6' && !isInRange(address, GLOBAL_IPV6);
  return isUnassigned || UNLISTED_RESERVED.some((reserved) => isInRange(address, reserved)) ? 'reserved' : 'public';
}

/** An IPv4-mapped address comes back as the IPv4 address that it stands for. */
function parse(address: string): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  return isIP(address) && ipaddr.isValid(address) ? ipaddr.process(address) : undefined;
}

export function isInRange(address: string, entry: string): boolean {
  const [, base = '', bits] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(entry) ?? [];
  const [start, parsed] = [parse(base), parse(address)];
  if (!start || !parsed || start.kind() !== parsed.kind()) return false;
  const width = start.toByteArray().length * 8;
  const prefix = Number(bits ?? width);
  return prefix <= width && parsed.match(start, prefix);
}

export function namesHost(entry: string, url: URL): boolean {
  if (entry.includes('://')) return URL.canParse(entry) && new URL(entry).origin === url.origin;
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  return [url.hostname, `${url.hostname}:${port}`].includes(entry.toLowerCase());
}
