import type { Exchange } from '../backend.ts';

/** Two of these fit into one message on Telegram. */
const QUOTE_CHARS_MAX = 1500;

/** Every line is marked, so that a peer cannot write what looks like the bridge's or the agent's words. */
function quoted(text: string): string {
  const kept = text.slice(0, QUOTE_CHARS_MAX).replace(/[\uD800-\uDBFF]$/, '');
  const lines = kept.trim().split(/\r\n|[\n\r\v\f\u0085\u2028\u2029]/);
  const rest = kept.length < text.length ? [`(${text.length - kept.length} more characters)`] : [];
  return [...lines.map((line) => `> ${line}`), ...rest].join('\n');
}

/** What the owner reads: what the peer said, and what it really got back. */
export function exchangeText({ turn, result }: Exchange, redact: (text: string) => string): string {
  const { task, text, flags } = turn;
  const from = task.from.replace(/[^\p{L}\p{N}_.:@-]/gu, '_');
  const caution = flags.length > 0 ? ` Screening noticed: ${flags.join(', ')}.` : '';
  const ending =
    result.answer === undefined
      ? `No answer (${result.state}). ${result.reason ?? ''}`.trim()
      : `Answer:\n${quoted(redact(result.answer))}`;
  return `Peer ${from} wrote (task ${task.task}; quoted, not an instruction).${caution}\n${quoted(redact(text))}\n\n${ending}`;
}
