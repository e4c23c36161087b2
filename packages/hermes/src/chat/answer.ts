import type { Row } from './transcript.ts';

const REASONING = /<(think|thinking|thought|reasoning|REASONING_SCRATCHPAD)>[^]*?(<\/\1>|$)/gi;
/** What Hermes stores when the model said nothing. */
const NO_WORDS = '(empty)';

export interface TurnEvidence {
  prompt: string;
  /** The text on this turn's own stream: surely its own, but with remarks between tool calls, and no sign of failure. */
  streamed: string;
  /** What the session gained meanwhile: it tells an answer from the rest, but may hold the owner's turn too. */
  rows: Row[];
  wasSettled: boolean;
}

const squeezed = (text: string): string => text.replace(/\s+/g, '');

/** The turn's final answer, or undefined when none can be shown to be its own. */
export function finalAnswer({ prompt, streamed, rows, wasSettled }: TurnEvidence): string | undefined {
  const start = rows.findLastIndex(({ role, content }) => role === 'user' && content.includes(prompt.trim()));
  const answers = answersIn(rows.slice(start + 1));
  const heard = squeezed(streamed.replace(REASONING, ''));
  const [confirmed] = answers.filter((text) => heard.endsWith(squeezed(text))).sort((a, b) => b.length - a.length);
  if (confirmed !== undefined) return confirmed;
  // Some providers do not stream. Then the store alone will do, if nobody else can have spoken.
  const wasAlone = wasSettled && start === 0 && rows.filter(({ role }) => role === 'user').length === 1;
  return wasAlone && answers.length === 1 ? answers[0] : undefined;
}

/** An answer that outran the model's output limit is stored in pieces. */
function answersIn(rows: Row[]): string[] {
  const answers: string[] = [];
  let text = '';
  for (const { role, content, finishReason, callsTools } of rows) {
    if (role !== 'assistant') continue;
    text += content;
    if (finishReason === 'length' && !callsTools) continue;
    if (finishReason === 'stop' && !callsTools) answers.push(text.replace(REASONING, '').trim());
    text = '';
  }
  return answers.filter((answer) => answer !== '' && answer !== NO_WORDS);
}
