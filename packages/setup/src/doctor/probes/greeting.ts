import { X509Certificate } from 'node:crypto';
import { on, once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { isRecord, parseJson, timerDelay } from '@agent-cpr/protocol';
import type { ServerFacts } from '../facts.ts';

const GREETING_CHARS_MAX = 64 * 1024;

/** What a server tells anyone who connects, so that it is known also when the login or the certificate is bad. */
export async function readGreeting(
  url: string,
  timeoutMs: number,
): Promise<NonNullable<ServerFacts['greeting']['value']>> {
  const { hostname, port } = new URL(url);
  const signal = AbortSignal.timeout(timerDelay(timeoutMs));
  const socket = connect({ host: hostname.replace(/[[\]]/g, ''), port: Number(port) }).on('error', () => undefined);
  try {
    let text = '';
    for await (const [chunk] of on(socket, 'data', { signal, close: ['close'] })) {
      text += String(chunk);
      if (text.includes('\n') || text.length > GREETING_CHARS_MAX) break;
    }
    const info = parseJson(/^INFO (.*)/.exec(text)?.[1] ?? '');
    if (!isRecord(info) || typeof info.version !== 'string') throw new Error('It is not a NATS server.');
    const requiresTls = info.tls_required === true;
    const certificateEndsMs = requiresTls ? await certificateEnd(socket, signal).catch(() => undefined) : undefined;
    const host = typeof info.host === 'string' ? info.host : undefined;
    return { version: info.version, requiresTls, certificateEndsMs, host, isClustered: Boolean(info.cluster) };
  } finally {
    socket.destroy();
  }
}

async function certificateEnd(socket: Socket, signal: AbortSignal): Promise<number> {
  // Unverified, because an expired certificate must be read too. Nothing is sent on this connection.
  const secure = connectTls({ socket, rejectUnauthorized: false }).on('error', () => undefined);
  try {
    await once(secure, 'secureConnect', { signal });
    return Date.parse(new X509Certificate(secure.getPeerCertificate().raw).validTo);
  } finally {
    secure.destroy();
  }
}
