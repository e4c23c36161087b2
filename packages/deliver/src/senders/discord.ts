import type { Target } from '@agent-cpr/config';
import { httpPart, JSON_TYPE } from '../http.ts';
import type { Notice } from '../notice.ts';
import type { Plan } from '../sender.ts';
import { chatMessages } from '../split.ts';

const CONTENT_CHARS_MAX = 2000;
const SUPPRESS_EMBEDS = 1 << 2;

const MARKUP = /[\\*_~`|<>#[\]]/g;

/** A backslash would break a URL, in which Discord reads no markup. */
const escaped = (text: string): string =>
  text
    .split(/(https?:\/\/\w[\w./?#&=%+~:@-]+)/)
    .map((piece, index) => (index % 2 === 1 ? piece : piece.replace(MARKUP, '\\$&')))
    .join('');

const lengthIfEscaped = (text: string): number => text.length + (text.match(MARKUP)?.length ?? 0);

export function discord(target: Target & { kind: 'discord' }, notice: Notice): Plan {
  const url = new URL(target.url);
  // Without this, Discord answers before it has saved the message, and reports no failure to do so.
  url.searchParams.set('wait', 'true');
  if (target.thread) url.searchParams.set('thread_id', target.thread);
  const parts = chatMessages(notice, CONTENT_CHARS_MAX, lengthIfEscaped).map((text) => {
    const body = JSON.stringify({ content: escaped(text), allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS });
    return httpPart({ url, headers: JSON_TYPE, body }, ({ json }) => ({
      detail: json.message,
      retryAfterSeconds: json.retry_after,
    }));
  });
  // A channel takes thirty messages a minute from webhooks.
  return { parts, gapMs: 2000 };
}
