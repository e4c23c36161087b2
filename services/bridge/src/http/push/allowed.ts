import { checkUrl, isInRange, namesHost, urlRefusal, type UrlCheck } from '@agent-cpr/peers';
import { MeshError } from '@agent-cpr/protocol';

/** The entry of `push_allow` that stands for every public https address. */
const PUBLIC = 'public';
const RANGE = /^[\da-f.:]+\/\d+$/i;

/**
 * Throws unless the owner allows this URL. Gives the addresses that were checked, or undefined when the list names
 * the host, which then may have any. A name that no entry could match is not even resolved.
 */
export async function allowedAddresses(text: string, check: UrlCheck): Promise<string[] | undefined> {
  const refusal = new MeshError('forbidden', 'That URL is not allowed by bridge.push_allow.');
  const entries = check.allow.filter((entry) => entry !== PUBLIC);
  const isPublicAllowed = check.allow.includes(PUBLIC);
  if (urlRefusal(text)) throw refusal;
  if (entries.some((entry) => namesHost(entry, new URL(text)))) return undefined;
  if (!isPublicAllowed && !entries.some((entry) => RANGE.test(entry))) throw refusal;
  const addresses = await checkUrl(text, { ...check, allow: entries });
  if (isPublicAllowed || addresses.every((address) => entries.some((entry) => isInRange(address, entry))))
    return addresses;
  throw refusal;
}
