import { once } from 'node:events';
import { isIP } from 'node:net';
import { connect } from 'node:tls';
import { sendRequest, withoutBrackets } from '@agent-cpr/http';
import { withDeadline } from '@agent-cpr/proc';
import { dayOf } from '@agent-cpr/protocol';
import type { OpsSettings } from '../core/settings.ts';
import type { Collected, Found, Source } from '../core/types.ts';
import { authorities, causeOf } from './http.ts';

type Edge = OpsSettings['digest']['edge'];

interface Certificate {
  endsMs: number;
  /** Why it is not trusted. */
  fault?: string;
}

interface Sight {
  certificate?: Certificate;
  /** Why the endpoint counts as down. */
  problem?: string;
}

interface Asking {
  ca: string[] | undefined;
  signal: AbortSignal;
}

/** Takes any certificate, so as to read it, and sends nothing. */
async function readCertificate(url: URL, { ca, signal }: Asking): Promise<Certificate> {
  const host = withoutBrackets(url.hostname);
  const servername = isIP(host) ? undefined : host;
  const socket = connect({ host, port: Number(url.port || 443), servername, ca, rejectUnauthorized: false });
  try {
    await once(socket, 'secureConnect', { signal });
    const endsMs = Date.parse(socket.getPeerCertificate().valid_to);
    return { endsMs, fault: socket.authorized ? undefined : String(socket.authorizationError) };
  } finally {
    socket.destroy();
  }
}

async function look(url: URL, edge: Edge, { ca, signal }: Asking): Promise<Sight> {
  const asking = { ca, signal: withDeadline(signal, edge.timeout) };
  let certificate: Certificate | undefined;
  try {
    if (url.protocol !== 'http:') certificate = await readCertificate(url, asking);
    if (url.protocol === 'tls:' || certificate?.fault) return { certificate };
    const { statusCode: status = 0 } = (await sendRequest(url, asking)).destroy();
    const isUp = status < 400 || edge.ok_statuses.includes(status);
    return { certificate, problem: isUp ? undefined : `It answers with status ${status}.` };
  } catch (error) {
    return { certificate, problem: `It does not answer (${causeOf(error)}).` };
  }
}

function certificateFindings(subject: string, { endsMs, fault }: Certificate, edge: Edge, nowMs: number): Found[] {
  const found = (rule: string, severity: Found['severity'], message: string): Found[] => [
    { rule, subject, scope: subject, severity, message },
  ];
  const leftMs = endsMs - nowMs;
  if (leftMs <= 0) return found('certificate-expiry', 'critical', `Its certificate expired on ${dayOf(endsMs)}.`);
  if (fault) return found('certificate-untrusted', 'critical', `Its certificate is not trusted (${fault}).`);
  if (leftMs > Math.max(edge.certificate_warning, edge.certificate_critical)) return [];
  const severity = leftMs > edge.certificate_critical ? 'warning' : 'critical';
  return found('certificate-expiry', severity, `Its certificate expires on ${dayOf(endsMs)}.`);
}

async function watch(
  url: URL,
  edge: Edge,
  asking: Asking,
  nowMs: number,
): Promise<Required<Pick<Collected, 'found' | 'failures'>>> {
  const first = await look(url, edge, asking);
  // One lost packet is no outage.
  const { certificate, problem } = first.problem ? await look(url, edge, asking) : first;
  const found = certificate ? certificateFindings(url.host, certificate, edge, nowMs) : [];
  if (!problem) return { found, failures: [] };
  // A login or a query may hold a secret.
  const subject = `${url.protocol}//${url.host}${url.pathname}`;
  return {
    found: [...found, { rule: 'endpoint-down', subject, severity: 'critical', message: problem }],
    failures: certificate || url.protocol === 'http:' ? [] : [{ scope: url.host, message: problem, isQuiet: true }],
  };
}

export const edgeSource: Source = {
  name: 'edge',
  isConfigured: ({ settings }) => settings.digest.edge.endpoints.length > 0,
  async collect({ settings, signal, nowMs }) {
    const { edge } = settings.digest;
    const asking = { ca: await authorities(settings, edge.ca_file), signal };
    const all = await Promise.all(edge.endpoints.map((url) => watch(new URL(url), edge, asking, nowMs)));
    return { found: all.flatMap(({ found }) => found), failures: all.flatMap(({ failures }) => failures) };
  },
};
