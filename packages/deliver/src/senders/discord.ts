import type { Target } from '@agent-cpr/config';
import { VERSION } from '@agent-cpr/protocol';
import { httpPart, JSON_TYPE } from '../http.ts';
import type { Notice } from '../notice.ts';
import type { Plan } from '../sender.ts';
import { chatMessages } from '../split.ts';

const CONTENT_CHARS_MAX = 2000;
const SUPPRESS_EMBEDS = 1 << 2;

/** Discord may block a client that names itself in any other form. */
const HEADERS = { ...JSON_TYPE, 'user-agent': `DiscordBot (agent-cpr, ${VERSION})` };

const MARKUP = /[\\*_~`|<>#[\]]/g;

/** A backslash would break a URL, in which Discord reads no markup. */
const escaped = (text: string): string =>
  text
    .split(/(https?:\/\/\w[\w./?#&=%+~:@-]+)/)
    .map((piece, index) => (index % 2 === 1 ? piece : piece.replace(MARKUP, '\\$&')))
    .join('');

const lengthIfEscaped = (text: string): number => text.length + (text.match(MARKUP)?.length ?? 0);

export function executeUrl(target: Target & { kind: 'discord' }): URL {
  const url = new URL(target.url);
  // A URL as Discord hands it out names no version, and before version 8 waits were given in milliseconds.
  if (/(^|\.)discord(app)?\.com$/.test(url.hostname))
    url.pathname = url.pathname.replace(/^\/api\/(v\d\/)?webhooks\//, '/api/v10/webhooks/');
  // Without this, Discord answers before it has saved the message, and reports no failure to do so.
  url.searchParams.set('wait', 'true');
  if (target.thread) url.searchParams.set('thread_id', target.thread);
  return url;
}

export function discord(target: Target & { kind: 'discord' }, notice: Notice): Plan {
  const url = executeUrl(target);
  const parts = chatMessages(notice, CONTENT_CHARS_MAX, lengthIfEscaped).map((text) => {
    const body = JSON.stringify({ content: escaped(text), allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS });
    return httpPart({ url, headers: HEADERS, body }, ({ json }) => ({
      detail: json.message,
      retryAfterSeconds: json.retry_after,
    }));
  });
  // A channel takes thirty messages a minute from webhooks.
  return { parts, gapMs: 2000 };
}
