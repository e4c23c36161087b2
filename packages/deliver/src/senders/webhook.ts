import { createHmac } from 'node:crypto';
import type { Target } from '@agent-cpr/config';
import { httpPart, JSON_TYPE } from '../http.ts';
import { asJson, type Notice } from '../notice.ts';
import type { Plan } from '../sender.ts';

export function webhook({ url, headers, secret }: Target & { kind: 'webhook' }, notice: Notice): Plan {
  const body = asJson(notice);
  const own: Record<string, string> = { 'idempotency-key': notice.id.replace(/[^!-~]+/g, encodeURIComponent) };
  if (secret) own['x-hub-signature-256'] = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  // An unknown server's answer may echo the request, so none of it goes into a reason.
  const part = httpPart({ url, body, headers: { ...JSON_TYPE, ...headers, ...own } });
  return { parts: [part], gapMs: 0 };
}
