import { generateKeyPairSync, randomBytes, X509Certificate } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { join } from 'node:path';
import type { Mesh, MeshFiles, MeshServer } from '@agent-cpr/config';
import { makePrivateFolder, readText, writeAtomically } from '@agent-cpr/files';
import { findSystemProgram, run } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { isWildcard, LOOPBACK } from './addresses.ts';

const PEM_BYTES_MAX = 64 * 1024;
const AUTHORITY_DAYS = 7300;
const SERVER_DAYS = 3650;
const RENEW_WITHIN_MS = 365 * 86_400_000;

export function certificateFiles({ tlsFolder }: MeshFiles, name: string): { cert: string; key: string } {
  return { cert: join(tlsFolder, `${name}.pem`), key: join(tlsFolder, `${name}.key`) };
}

export async function readPem(path: string): Promise<string> {
  const file = await readText(path, PEM_BYTES_MAX);
  if (file?.text.includes('-----BEGIN ')) return file.text;
  throw new MeshError('config', `${path} is missing or damaged.`, { nextStep: 'Restore it from a backup.' });
}

/** Makes the mesh's authority once, and a certificate for each server whose own no longer fits. */
export async function ensureCertificates(files: MeshFiles, mesh: Mesh): Promise<void> {
  if (!findSystemProgram('openssl'))
    throw new MeshError('failed', 'TLS needs the openssl program, which is missing.', { nextStep: 'Install openssl.' });
  await makePrivateFolder(files.tlsFolder);
  if (!(await readText(files.ca, PEM_BYTES_MAX)))
    await issue(files, 'ca', `agent-cpr ${mesh.id}`, [
      'basicConstraints = critical, CA:TRUE, pathlen:0',
      'keyUsage = critical, keyCertSign',
    ]);
  const authority = new X509Certificate(await readPem(files.ca));
  for (const server of mesh.servers) {
    if (await stillFits(files, server, authority)) continue;
    await issue(files, server.name, `agent-cpr server ${server.name}`, [
      'basicConstraints = critical, CA:FALSE',
      'keyUsage = critical, digitalSignature',
      // On a route, a server is a client too.
      'extendedKeyUsage = serverAuth, clientAuth',
      'authorityKeyIdentifier = keyid',
      `subjectAltName = ${namesOf(server)
        .map((name) => `${isIP(name) ? 'IP' : 'DNS'}:${name}`)
        .join(', ')}`,
    ]);
  }
}

function namesOf({ address, listen }: MeshServer): string[] {
  return [...new Set([address, isWildcard(listen) ? LOOPBACK : listen])];
}

async function stillFits(files: MeshFiles, server: MeshServer, authority: X509Certificate): Promise<boolean> {
  const paths = certificateFiles(files, server.name);
  try {
    await readPem(paths.key);
    const certificate = new X509Certificate(await readPem(paths.cert));
    return (
      certificate.verify(authority.publicKey) &&
      Date.parse(certificate.validTo) - Date.now() > RENEW_WITHIN_MS &&
      namesOf(server).every((name) => (isIP(name) ? certificate.checkIP(name) : certificate.checkHost(name)))
    );
  } catch {
    return false;
  }
}

async function issue(files: MeshFiles, name: string, subject: string, extensions: string[]): Promise<void> {
  const work = await mkdtemp(join(files.tlsFolder, 'new-'));
  const openssl = async (args: string[], input?: string): Promise<string> => {
    const { ok, stdout, stderr } = await run('openssl', args, { cwd: work, input, timeoutMs: 60_000 });
    if (ok) return stdout;
    throw new MeshError('failed', `openssl could not make the certificate ${name}.`, {
      log: stderr.trim().split('\n').slice(-5),
    });
  };
  try {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const key = privateKey.export({ type: 'pkcs8', format: 'pem' });
    const settings = [
      '[req]',
      'distinguished_name = dn',
      '[dn]',
      '[ext]',
      'subjectKeyIdentifier = hash',
      ...extensions,
    ];
    await writeFile(join(work, 'key'), key, { mode: 0o600 });
    await writeFile(join(work, 'settings'), `${settings.join('\n')}\n`);
    const request = await openssl(['req', '-new', '-config', 'settings', '-key', 'key', '-subj', `/CN=${subject}`]);
    const authority = certificateFiles(files, 'ca');
    const signing =
      name === 'ca'
        ? ['-signkey', 'key', '-days', String(AUTHORITY_DAYS)]
        : ['-CA', authority.cert, '-CAkey', authority.key, '-days', String(SERVER_DAYS)];
    const serial = ['-set_serial', `0x${randomBytes(16).toString('hex')}`];
    const signed = await openssl(
      ['x509', '-req', '-sha256', '-extfile', 'settings', '-extensions', 'ext', ...serial, ...signing],
      request,
    );
    const paths = certificateFiles(files, name);
    await rm(paths.cert, { force: true });
    await writeAtomically(paths.key, key);
    await writeAtomically(paths.cert, `${signed}\n`);
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}
