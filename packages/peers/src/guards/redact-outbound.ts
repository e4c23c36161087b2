import { isUtf8 } from 'node:buffer';
import { TASK_LIMITS, type TaskPart } from '@agent-cpr/calls';
import { REDACTED } from '@agent-cpr/redact';
import { bytesOf, type Outbound } from './parts.ts';
import type { MessageRedactor } from './secrets.ts';

const URL_CHARS_MAX = 2048;

export function redactOutbound({ text, parts, artifacts }: Outbound, redactor: MessageRedactor): Outbound {
  const redactParts = (all: TaskPart[]): TaskPart[] => all.map((part) => redactedPart(part, redactor));
  return {
    text: redactedText(text, redactor),
    ...(parts && { parts: redactParts(parts) }),
    ...(artifacts && {
      artifacts: artifacts.map(({ name, parts: own }) => ({
        ...(name !== undefined && { name: redactedLabel(name, redactor) }),
        parts: redactParts(own),
      })),
    }),
  };
}

/** A mark can be longer than the secret, and a text that fitted must still fit. */
function redactedText(text: string, redactor: MessageRedactor, charsMax: number = TASK_LIMITS.textChars): string {
  return redactor.text(text).slice(0, Math.max(text.length, charsMax));
}

function redactedLabel(label: string, redactor: MessageRedactor): string {
  return redactor.finds(label) ? REDACTED : label;
}

function redactedPart(part: TaskPart, redactor: MessageRedactor): TaskPart {
  const { text, data, raw, url, filename, media_type } = part;
  return {
    ...(text !== undefined && { text: redactedText(text, redactor) }),
    ...(data !== undefined && { data: redactor.value(data) }),
    ...(raw !== undefined && { raw: redactedBytes(bytesOf(raw), redactor).toString('base64') }),
    ...(url !== undefined && { url: redactedText(url, redactor, URL_CHARS_MAX) }),
    ...(filename !== undefined && { filename: redactedLabel(filename, redactor) }),
    ...(media_type !== undefined && { media_type: redactedLabel(media_type, redactor) }),
  };
}

/** A file without secrets leaves byte for byte. One that is not text cannot be mended, so all of it goes. */
function redactedBytes(bytes: Buffer, redactor: MessageRedactor): Buffer {
  if (!redactor.finds(bytes.toString())) return bytes;
  return Buffer.from(isUtf8(bytes) ? redactor.text(bytes.toString()) : REDACTED);
}
