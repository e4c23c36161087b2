import { isIP } from 'node:net';
import type { NatsSettings } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { credsAuthenticator, nkeyAuthenticator, type NodeConnectionOptions } from '@nats-io/transport-node';

const KEY_FILE_BYTES_MAX = 1024 * 1024;

/** The client's options for who we are and whom we trust. */
export async function loginOptions(settings: NatsSettings): Promise<NodeConnectionOptions> {
  return { ...(await credentials(settings)), tls: await tlsOptions(settings) };
}

async function credentials({ creds, nkey, user, password, token }: NatsSettings): Promise<NodeConnectionOptions> {
  if (creds) {
    const content = await readKeyFile(creds, 'creds file', /BEGIN NATS USER JWT[^]*\bSU[A-Z2-7]{56}\b[^]*/);
    return { authenticator: credsAuthenticator(Buffer.from(`${content.input.replaceAll('\r', '')}\n`)) };
  }
  if (nkey) {
    const [seed] = await readKeyFile(nkey, 'user nkey seed', /\bSU[A-Z2-7]{56}\b/);
    return { authenticator: nkeyAuthenticator(Buffer.from(seed)) };
  }
  if (user && password) return { user, pass: password };
  // The nats CLI takes a user without a password as a token.
  return { token: token ?? user };
}

async function tlsOptions({ servers, ca, cert, key }: NatsSettings): Promise<NodeConnectionOptions['tls']> {
  // A tls:// URL alone would still talk to a plain server in the clear; only this option refuses.
  if (!ca && !cert && !servers.some((url) => url.startsWith('tls:'))) return undefined;
  const pem = async (path: string | undefined): Promise<string | undefined> =>
    path && (await readKeyFile(path, 'PEM certificate or key', /-----BEGIN /)).input;
  // Given an IP address, the client would check the certificate against "localhost".
  const [host] = servers.map((url) => new URL(url).hostname.replace(/[[\]]/g, '')).filter((name) => isIP(name));
  return { ca: await pem(ca), cert: await pem(cert), key: await pem(key), ...(host && { host }) };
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
