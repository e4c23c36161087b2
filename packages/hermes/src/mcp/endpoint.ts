import { join } from 'node:path';
import { readText } from '@agent-cpr/files';
import type { TlsSettings } from '@agent-cpr/http';
import { mappingAt, textOf, type Mapping } from '../config/tree.ts';
import { McpFailure, misconfigured } from './failure.ts';
import { pathFor, textMapping, type GatewayContext } from './plan.ts';

const FILE_BYTES_MAX = 1024 * 1024;

export interface Endpoint {
  /** Without its login, which is in the headers. */
  url: URL;
  headers: Record<string, string>;
  tls: TlsSettings;
  /** What to say when the server turns the credentials down. */
  rejected: { note: string; nextStep: string };
}

/** How Hermes would call a server that has a url. */
export async function planEndpoint(name: string, settings: Mapping, context: GatewayContext): Promise<Endpoint> {
  const address = textOf(settings.url).trim();
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) throw misconfigured(name, 'url', 'an http(s) URL');
  const url = new URL(address);
  const headers = new Headers();
  const written = textMapping(name, settings, 'headers');
  try {
    for (const [header, value] of Object.entries(written)) headers.set(header, value);
  } catch {
    throw misconfigured(name, 'headers', 'valid in HTTP (one line each, in ASCII)');
  }
  if (url.username || url.password) {
    const { unescape } = await import('node:querystring');
    headers.set(
      'authorization',
      `Basic ${Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64')}`,
    );
    url.username = url.password = '';
  }

  let rejected = {
    note: '',
    nextStep: `Check the credentials in mcp_servers.${name}, and the variables that they name.`,
  };
  if (textOf(settings.auth).trim().toLowerCase() === 'oauth') {
    const login = await storedLogin(name, context.home);
    if (login) headers.set('authorization', `Bearer ${login.token}`);
    const logIn = `run: hermes mcp login ${name}`;
    rejected = login?.hasExpired
      ? {
          note: ' The stored OAuth token has expired, and this check never renews it.',
          nextStep: `Hermes may renew it on its next call. If the server's tools still fail, ${logIn}`,
        }
      : { note: login ? '' : ' Hermes has no OAuth token for it.', nextStep: `On the gateway's host, ${logIn}` };
  }
  return { url, headers: Object.fromEntries(headers), tls: await tlsOptions(name, settings, context), rejected };
}

/** Only read: a refresh token works once, so renewing here would log the gateway out. */
async function storedLogin(name: string, home: string): Promise<{ token: string; hasExpired: boolean } | undefined> {
  const fileName = name.replace(/[^\p{L}\p{N}_-]/gu, '_').replace(/^_+|_+$/g, '');
  try {
    const file = await readText(
      join(home, 'mcp-tokens', `${fileName.slice(0, 128) || 'default'}.json`),
      FILE_BYTES_MAX,
    );
    const { access_token: token, expires_at: expiresAt } = mappingAt(JSON.parse(file?.text ?? '{}'));
    if (typeof token !== 'string' || !/^[!-~]+$/.test(token)) return undefined;
    return { token, hasExpired: typeof expiresAt === 'number' && expiresAt * 1000 < Date.now() };
  } catch {
    return undefined;
  }
}

async function tlsOptions(name: string, settings: Mapping, context: GatewayContext): Promise<Endpoint['tls']> {
  const read = async (key: string, path: unknown): Promise<string | undefined> => {
    if (typeof path !== 'string' || path === '') return undefined;
    const file = await readText(pathFor(path, context), FILE_BYTES_MAX).catch(() => undefined);
    if (file) return file.text;
    throw new McpFailure('config', `The file that ${key} names cannot be read.`, `Correct ${key} for ${name}.`);
  };
  const [certificate, key = settings.client_key ?? certificate, passphrase] = [settings.client_cert].flat();
  const isSecure = /^\s*https/i.test(textOf(settings.url));
  return {
    rejectUnauthorized: settings.ssl_verify !== false,
    ca:
      (await read('ssl_verify', settings.ssl_verify)) ??
      (isSecure ? await read('SSL_CERT_FILE', context.variables.SSL_CERT_FILE) : undefined),
    cert: await read('client_cert', certificate),
    key: await read('client_key', key),
    passphrase: textOf(passphrase) || undefined,
  };
}
