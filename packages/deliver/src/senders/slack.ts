import type { Target } from '@agent-cpr/config';
import { httpPart, JSON_TYPE } from '../http.ts';
import type { Notice } from '../notice.ts';
import type { Plan } from '../sender.ts';
import { chatMessages } from '../split.ts';

const TEXT_CHARS_MAX = 4000;

/** Mentions and links are written in angle brackets. */
const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export function slack({ url }: Target & { kind: 'slack' }, notice: Notice): Plan {
  const parts = chatMessages(notice, TEXT_CHARS_MAX, (some) => escaped(some).length).map((message) => {
    const body = JSON.stringify({ text: escaped(message), mrkdwn: false, unfurl_links: false, unfurl_media: false });
    return httpPart({ url, headers: JSON_TYPE, body }, ({ text }) => ({
      detail: /^[a-z_]{1,64}$/.exec(text.trim())?.[0],
    }));
  });
  return { parts, gapMs: 1000 };
}
