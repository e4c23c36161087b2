import { isIP } from 'node:net';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import { SEED_PATTERN, userKeyFrom, type NatsSettings } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { Authenticator, NodeConnectionOptions } from '@nats-io/transport-node';

const KEY_FILE_BYTES_MAX = 1024 * 1024;
const CREDS_PATTERN = /BEGIN NATS USER JWT-+\s+([\w.=-]+)\s[^]*\b(SU[A-Z2-7]{56})\b/;

/** The client's options for who we are and whom we trust. */
export async function loginOptions(settings: NatsSettings): Promise<NodeConnectionOptions> {
  return { ...(await credentials(settings)), tls: await tlsOptions(settings) };
}

/** Throws a MeshError when a key or certificate that the settings name cannot be used. */
export async function checkLogin(settings: NatsSettings): Promise<void> {
  await loginOptions(settings);
}

async function credentials(settings: NatsSettings): Promise<NodeConnectionOptions> {
  const { creds, nkey, user, password, token } = settings;
  if (creds) {
    const [, jwt, seed = ''] = await readKeyFile(creds, 'creds file', CREDS_PATTERN);
    return { authenticator: signer(creds, seed, jwt) };
  }
  if (nkey) {
    const [seed] = await readKeyFile(nkey, 'user nkey seed', SEED_PATTERN);
    return { authenticator: signer(nkey, seed) };
  }
  if (settings.seed) return { authenticator: signer('NATS_SEED', settings.seed.trim()) };
  if (user && password) return { user, pass: password };
  // The nats CLI takes a user without a password as a token.
  return { token: token ?? user };
}

function signer(path: string, seed: string, jwt?: string): Authenticator {
  const key = userKeyFrom(seed);
  if (!key)
    throw new MeshError('config', `The seed in ${path} is damaged.`, { nextStep: 'Copy the file again, whole.' });
  return (nonce) => ({ jwt, nkey: key.publicKey, sig: nonce ? key.sign(nonce) : '' });
}

async function tlsOptions({ servers, ca, cert, key }: NatsSettings): Promise<NodeConnectionOptions['tls']> {
  // A tls:// URL alone would still talk to a plain server in the clear; only this option refuses.
  if (!ca && !cert && !servers.some((url) => url.startsWith('tls:'))) return undefined;
  const pem = async (path: string | undefined): Promise<string | undefined> =>
    !path || path.startsWith('-----BEGIN ')
      ? path
      : (await readKeyFile(path, 'PEM certificate or key', /-----BEGIN /)).input;
  const hosts = servers.map((url) => new URL(url).hostname.replace(/[[\]]/g, ''));
  // Dialling an IP address, the client checks the certificate against "localhost", and does not say whom it dialled.
  const isOneOfOurs = (_: string, certificate: PeerCertificate): Error | undefined => {
    const faults = hosts.map((host) => checkServerIdentity(host, certificate));
    return faults.every(Boolean) ? faults[0] : undefined;
  };
  const naming = hosts.some((host) => isIP(host)) && { checkServerIdentity: isOneOfOurs };
  return { ca: await pem(ca), cert: await pem(cert), key: await pem(key), ...naming };
}

async function readKeyFile(path: string, what: string, shape: RegExp): Promise<RegExpExecArray> {
  const nextStep = 'Check the nats block of the config, and NATS_CREDS, NATS_NKEY and NATS_CA.';
  const file = await readText(path, KEY_FILE_BYTES_MAX).catch((error: unknown) => {
    throw new MeshError('config', messageOf(error), { nextStep });
  });
  const match = file && shape.exec(file.text);
  if (!match)
    throw new MeshError('config', file ? `${path} holds no ${what}.` : `There is no ${what} at ${path}.`, { nextStep });
  return match;
}
