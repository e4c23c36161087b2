import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { bearerOf, isForwarded, isLoopback, isLoopbackUrl, sha256 } from '@agent-cpr/http';
import type { BridgeSettings } from '@agent-cpr/peers';
import { MeshError } from '@agent-cpr/protocol';
import { CODES, Refusal } from './errors.ts';

/** Everyone, when no tokens are set. */
const TOKENLESS_CALLER = 'local';

function digestOf(name: string, token: string): Buffer {
  const hex = /^sha256:([\da-f]{64})$/i.exec(token)?.[1];
  if (hex) return Buffer.from(hex, 'hex');
  if (/^[!-~]([ -~]*[!-~])?$/.test(token) && !/^sha256:/i.test(token)) return sha256(token);
  throw new MeshError('config', `The token of bridge.callers.${name} cannot be used.`, {
    nextStep: 'Give it in printable ASCII, or as sha256: and the 64 hex digits of its hash.',
  });
}

/** Who may call, and who is calling. Only hashes of the tokens are kept. */
export class Callers {
  readonly #digests = new Map<string, Buffer>();

  constructor({ callers, host, public_url }: Pick<BridgeSettings, 'callers' | 'host' | 'public_url'>) {
    for (const [name, { token }] of Object.entries(callers)) {
      const digest = digestOf(name, token);
      const twin = this.#named(digest);
      if (twin)
        throw new MeshError('config', `The callers ${twin} and ${name} have the same token.`, {
          nextStep: 'Give each its own, as the token is what names a caller.',
        });
      this.#digests.set(name, digest);
    }
    if (this.#digests.size === 0 && !(isLoopback(host) && (!public_url || isLoopbackUrl(public_url))))
      throw new MeshError('config', `Without tokens the endpoint cannot be offered at ${public_url ?? host}.`, {
        nextStep: 'Give each caller a token under bridge.callers, or remove bridge.host and bridge.public_url.',
      });
  }

  has(name: string): boolean {
    return this.#digests.size > 0 ? this.#digests.has(name) : name === TOKENLESS_CALLER;
  }

  /** Both sides can work it out, it never travels, and no other caller knows it. */
  signingKey(name: string): string | undefined {
    return this.#digests.get(name)?.toString('hex');
  }

  /** Tunnels and web pages also arrive from loopback, so without tokens any sign of one is refused. */
  checkOrigin(headers: IncomingHttpHeaders): void {
    if (this.#digests.size > 0) return;
    if (isForwarded(headers) || headers.origin !== undefined || !isLoopbackUrl(`http://${headers.host ?? ''}`))
      throw new Refusal(403, CODES.refused, 'Without tokens, only programs on this host may call, and directly.');
  }

  identify(headers: IncomingHttpHeaders): string {
    if (this.#digests.size === 0) return TOKENLESS_CALLER;
    const token = bearerOf(headers);
    const name = token && this.#named(sha256(token));
    if (name) return name;
    throw new Refusal(401, CODES.refused, 'Unauthorized', { 'www-authenticate': 'Bearer realm="a2a"' });
  }

  #named(digest: Buffer): string | undefined {
    return [...this.#digests].filter(([, known]) => timingSafeEqual(known, digest))[0]?.[0];
  }
}
