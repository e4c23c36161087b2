import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as tlsRequest, type RequestOptions } from 'node:https';
import { rootCertificates } from 'node:tls';
import { readText } from '@agent-cpr/files';
import { MeshError, systemCodeOf, VERSION } from '@agent-cpr/protocol';
import { settingsPath, type OpsSettings } from '../core/settings.ts';

const CA_BYTES_MAX = 1024 * 1024;

/** The usual authorities, and those in this file. */
export async function authorities(settings: OpsSettings, typed: string | undefined): Promise<string[] | undefined> {
  if (typed === undefined) return undefined;
  const path = settingsPath(settings, typed);
  const pem = (await readText(path, CA_BYTES_MAX))?.text;
  if (pem?.includes('BEGIN CERTIFICATE')) return [...rootCertificates, pem];
  throw new MeshError('config', `${path} holds no PEM certificate.`, { nextStep: 'Correct ca_file in ops.yaml.' });
}

/** Follows no redirect. The caller reads or destroys the answer. */
export function send(url: URL, options: RequestOptions, body?: string): Promise<IncomingMessage> {
  const request = url.protocol === 'https:' ? tlsRequest : plainRequest;
  return new Promise((resolve, reject) => {
    request(url, { ...options, agent: false }, resolve)
      .setHeader('user-agent', `agent-cpr/${VERSION}`)
      .on('error', reject)
      .end(body);
  });
}

/** Only the code: a message may quote the request, or differ from run to run. */
export function causeOf(error: unknown): string {
  const code = systemCodeOf(error) ?? 'no code';
  return code === 'ABORT_ERR' ? 'it took too long' : code;
}
