import { secretsOfTarget, type Target } from '@agent-cpr/config';
import { createRedactor, REDACTED } from '@agent-cpr/redact';
import { truncated } from './notice.ts';

const READ_CHARS_MAX = 64 * 1024;
const REASON_CHARS_MAX = 300;

/** A receiver may echo what it was sent. This leaves one short line with no token and no URL's path. */
export function safeReason(reason: string, target: Target): string {
  const path = 'url' in target ? new URL(target.url).pathname : '/';
  const pathless = path === '/' ? reason : reason.replaceAll(path, `/${REDACTED}`);
  const redacted = createRedactor(secretsOfTarget(target)).text(pathless.slice(0, READ_CHARS_MAX));
  const line = redacted.replace(/(https?:\/\/[^\s/?#]+)[/?#]\S*/gi, '$1').replace(/[\s\p{Cc}]+/gu, ' ');
  return truncated(line, REASON_CHARS_MAX);
}
