import { rootCertificates } from 'node:tls';
import { readText } from '@agent-cpr/files';
import { MeshError, systemCodeOf } from '@agent-cpr/protocol';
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

/** Only the code: a message may quote the request, or differ from run to run. */
export function causeOf(error: unknown): string {
  const code = systemCodeOf(error) ?? 'no code';
  return code === 'ABORT_ERR' ? 'it took too long' : code;
}
