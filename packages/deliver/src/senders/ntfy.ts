import type { Target } from '@agent-cpr/config';
import { httpPart } from '../http.ts';
import type { Notice } from '../notice.ts';
import type { Plan } from '../sender.ts';
import { numbered, splitText } from '../split.ts';

/** From 4,096 bytes on, ntfy turns a message into an attachment or refuses it. */
const MESSAGE_BYTES_MAX = 4000;
const LOOKS = {
  critical: { priority: '5', tags: 'rotating_light' },
  warning: { priority: '4', tags: 'warning' },
  resolved: { priority: '3', tags: 'white_check_mark' },
  info: { priority: '3' },
};

export function ntfy({ url, token }: Target & { kind: 'ntfy' }, { title, text, severity }: Notice): Plan {
  const pieces = splitText(text.trim() || title, MESSAGE_BYTES_MAX, (some) => Buffer.byteLength(some));
  const parts = pieces.map((body, index) => {
    const headers = {
      'content-type': 'text/plain; charset=utf-8',
      title: headerText(numbered(title, index, pieces.length)),
      ...LOOKS[severity],
      ...(token ? { authorization: `Bearer ${token}` } : {}),
    };
    return httpPart({ url, headers, body }, ({ json }) => ({ detail: json.error }));
  });
  return { parts, gapMs: 1000 };
}

/** RFC 2047, for what a header cannot carry and for what would be read as RFC 2047. */
function headerText(text: string): string {
  return /[^ -~]|=\?/.test(text) ? `=?UTF-8?B?${Buffer.from(text).toString('base64')}?=` : text;
}
