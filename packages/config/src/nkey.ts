import { createPrivateKey, createPublicKey, randomBytes, sign, type KeyObject } from 'node:crypto';
import { readText } from '@agent-cpr/files';
import { Codec } from '@nats-io/nkeys/lib/codec.js';
import { Prefix } from '@nats-io/nkeys/lib/nkeys.js';

// The nkeys library only encodes here: its own Ed25519 is JavaScript, and takes longer than the rest of a ping.

export const SEED_PATTERN = /\bSU[A-Z2-7]{56}\b/;

/** What precedes the 32 bytes of an Ed25519 key in PKCS #8. */
const PKCS8_HEADER = '302e020100300506032b657004220420';
const KEY_BYTES = 32;
const FILE_BYTES_MAX = 64 * 1024;

export interface UserKey {
  /** The secret. */
  seed: string;
  publicKey: string;
  sign(nonce: string): string;
}

/** Undefined when the seed is damaged. */
export function userKeyFrom(seed: string): UserKey | undefined {
  let privateKey: KeyObject;
  try {
    const { buf, prefix } = Codec.decodeSeed(Buffer.from(seed));
    if (prefix !== Prefix.User) return undefined;
    privateKey = importKey(Buffer.from(buf));
  } catch {
    return undefined;
  }
  const raw = Buffer.from(createPublicKey(privateKey).export({ format: 'jwk' }).x ?? '', 'base64url');
  return {
    seed,
    publicKey: Buffer.from(Codec.encode(Prefix.User, raw)).toString(),
    sign: (nonce) => sign(null, Buffer.from(nonce), privateKey).toString('base64'),
  };
}

/** A JWK spares OpenSSL the loading of its decoders. It lacks the public half here, which a later Node may want. */
function importKey(secret: Buffer): KeyObject {
  try {
    return createPrivateKey({
      key: { kty: 'OKP', crv: 'Ed25519', d: secret.toString('base64url'), x: '' },
      format: 'jwk',
    });
  } catch {
    const key = Buffer.concat([Buffer.from(PKCS8_HEADER, 'hex'), secret]);
    return createPrivateKey({ key, format: 'der', type: 'pkcs8' });
  }
}

export function newSeed(): string {
  return Buffer.from(Codec.encodeSeed(Prefix.User, randomBytes(KEY_BYTES))).toString();
}

/** Undefined when the file is missing, or holds no sound seed. */
export async function readUserKey(path: string): Promise<UserKey | undefined> {
  const [seed] = SEED_PATTERN.exec((await readText(path, FILE_BYTES_MAX))?.text ?? '') ?? [];
  return seed === undefined ? undefined : userKeyFrom(seed);
}
